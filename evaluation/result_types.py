"""The shape of each result. They are plain JSON: these types serve editors and type checkers alone."""

from typing import Any, Literal, NotRequired, TypedDict


class Interval(TypedDict):
    mean: float
    low: float | None  # both bounds are None where the sample is too small
    high: float | None


class Difference(Interval):
    verdict: Literal["better", "worse", "not distinguishable"]


class Client(TypedDict):
    surplus: Interval
    paid: Interval
    success_rate: Interval
    harm: float
    bidding_cost: float
    late_rate: float | None
    efficiency: float | None
    concentration: float | None


class Line(TypedDict):
    """A policy's or a group's line in a leaderboard."""

    name: str
    members: list[str]
    profit: Interval
    win_rate: float
    tallies: dict[str, int]


class ExplainedLine(Line):
    profit_split: dict[str, float]
    late_rate: float | None
    calibration: dict[str, float | None]
    lost_on: dict[str, float | None]
    client: Client


class ComparedLine(Line):
    baseline: bool
    vs_best_baseline: Difference | None


class EvaluatedLine(ExplainedLine, ComparedLine): ...


class SweptLine(ExplainedLine):
    vs_first_setting: dict[str, Difference] | None
    vs_first_policy: Difference | None


class Summary(TypedDict):
    kind: str
    scenario: str
    episodes: int
    seed: int | str
    digest: str
    auctions: int
    manifest: dict[str, Any]


class EvaluationResult(Summary):
    against: list[str]
    best_baseline: str | None
    policies: list[EvaluatedLine]


class SuiteVersion(TypedDict):
    version: int
    standard: bool


class BestReply(TypedDict):
    method: str
    profit: float


class Concession(TypedDict):
    profit: Interval
    challenger: str
    concedes: Interval  # the challenger's profit there, less the policy's


class SuiteLine(ComparedLine):
    """Version 1 has none of these. From version 2 on, `vs_best_baseline` compares scores."""

    score: Interval
    scores: dict[str, Interval]  # by case
    worst_case: str
    among_copies: Concession | None  # None for an LLM


class SuiteCase(TypedDict):
    name: str
    summary: str
    against: str
    changes: dict[str, Any]
    scenario: str
    best_reply: BestReply  # from version 2 on
    best_baseline: str
    policies: list[EvaluatedLine]


class SuiteResult(Summary):
    suite: SuiteVersion
    best_baseline: str
    policies: list[SuiteLine]
    cases: list[SuiteCase]


class Adapted(TypedDict):
    """With every seat at an equilibrium of the setting."""

    policy: str
    profit: Interval
    deviant_gain: Difference
    client: Client
    calibration: dict[str, float | None]
    vs_first_setting: dict[str, Difference] | None


class Setting(TypedDict):
    name: str
    values: dict[str, Any]
    policies: list[SweptLine]
    adapted: NotRequired[Adapted]


class SweepResult(Summary):
    against: list[str]
    settings: list[Setting]


class Pair(Difference):
    first: str
    second: str


class CrossPlay(TypedDict):
    names: list[str]
    profit: list[list[Interval]]


class Game(TypedDict):
    equilibrium: dict[str, float]
    exact: bool
    profit: Interval
    regret: dict[str, Interval]
    pure_equilibria: list[str]


class TournamentResult(Summary):
    policies: list[ExplainedLine]
    differences: list[Pair]
    cross_play: CrossPlay
    game: Game


class SkillScore(TypedDict):
    score: Interval | None  # None if, in so few episodes, the reference earned no more than the floor
    profit: Interval
    floor: float
    reference: float


class SkillsLine(TypedDict):
    name: str
    members: list[str]
    score: Interval | None  # the mean over the skills
    skills: dict[str, SkillScore]
    tallies: dict[str, int]


class Scale(TypedDict):
    question: str
    version: int
    episodes: int
    floor: Interval
    reference: Interval
    bound: Interval | None  # the profit of a bidder that is told the hidden truth
    bound_score: Interval | None


class SkillsResult(Summary):
    skills: dict[str, Scale]
    policies: list[SkillsLine]
    differences: list[Pair]  # in the mean score, the higher first


class ExploitResult(TypedDict):
    policy: str
    scenario: str
    steps: int
    episodes: int
    seed: int | str
    profit: Interval
    best_response: Interval
    gain: Difference
    lower_bound: bool


class TuningResult(TypedDict):
    kind: str
    scenario: str
    script: str
    against: list[str]  # empty in self-play
    steps: int
    episodes: int
    seed: int | str
    policy: str
    parameters: dict[str, float]
    before: Interval
    after: Interval
    change: Difference
    deviant: str
    deviant_gain: Difference


class TrainingRun(TypedDict):
    out: str
    format: str
    version: int
    settings: dict[str, Any]
    baselines: dict[str, float]
    curve: list[dict[str, float | None]]
    best: dict[str, float | None]
    finished: bool
    earlier: NotRequired[list[dict[str, int]]]  # its lengths before it was trained on


class TrainingResult(TypedDict):
    runs: list[TrainingRun]


class ComparedTraining(TrainingResult, EvaluationResult):
    """What the `train` command gives."""

    against_keen: NotRequired[EvaluationResult]


class RouteLine(TypedDict):
    """Money is dollars a task."""

    name: str
    finished: Interval
    cost: Interval
    paid: Interval
    surplus: Interval
    net_value: Interval
    short_of_oracle: Interval
    auction_lead: Difference | None  # only over the routes that it is tested against


class RoutesResult(Summary):
    tasks: int
    routes: list[RouteLine]
    best_rival: str
    auction_lead: Difference
    bidders: list[RouteLine]  # each one, had it been given every task
