"""Fitting a script's parameters to a scenario: against some opponents, or against its own copies."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

from bidarena.base.errors import InputError
from bidarena.base.inputs import whole_number
from bidarena.envs.lineup import Policy, check_fit
from bidarena.envs.scenario import Scenario, ScenarioLike, make_scenario
from bidarena.envs.seeds import Seed, check_seed
from bidarena.evaluation.outcome import Outcome
from bidarena.evaluation.result_types import TuningResult
from bidarena.evaluation.running.cells import Cell, hashes_kept, is_remote
from bidarena.evaluation.running.opponents import Entrant, Opponents
from bidarena.evaluation.running.totals import Totals, add_up
from bidarena.evaluation.search import Search
from bidarena.evaluation.statistics import interval, paired_difference
from bidarena.policies.functions.generators import kept_generators, seed_generators
from bidarena.policies.lookup import STANDARD, PolicyLike, make_policies, make_policy
from bidarena.policies.scripted.catalog import SCRIPTS, ScriptPolicy
from bidarena.policies.trained_in import choose_scenario

STEPS_A_PARAMETER, MAX_STEPS = 12_000_000, 10**13
DEVIANT_SHARE = 0.4  # of the search's steps, on top of them
TASKS, MAX_EPISODES = 240_000, 1_000_000  # on which the result is measured: by default, and at most


class Fit(NamedTuple):
    tuned: ScriptPolicy
    deviant: ScriptPolicy  # the best change that a second search finds, while the other seats stay as they are


def tune(
    script: PolicyLike,
    scenario: ScenarioLike | None = None,
    against: PolicyLike = None,
    *,
    self_play: bool = False,
    steps: int | None = None,
    episodes: int | None = None,
    seed: int | str = 0,
    progress: Callable[[float, float], None] | None = None,
    **overrides: Any,
) -> TuningResult:
    """Search for the parameters with which a script earns most in a scenario.

    Returns what `bidarena tune --json` prints. Its `policy` is a name that every command and function takes.
    The search starts from `script`'s parameters. It plays `against` the `standard` opponents by default or, with
    `self_play`, against its own copies. Any other keyword overrides a field of the scenario.
    """
    start = _tunable(make_policy(script))
    if self_play and against is not None:
        raise InputError("self-play has no opponents but the script's own copies: drop --against or --self-play")
    game = make_scenario(choose_scenario(scenario, overrides, (), against or ()), **overrides)
    opponents = [] if self_play else _opponents(STANDARD if against is None else against, game)
    weight = slowness(game, opponents)
    usual = STEPS_A_PARAMETER * len(SCRIPTS[start.script].tuned) // weight
    steps = whole_number("steps", usual if steps is None else steps, 1, MAX_STEPS)
    usual = max(TASKS // game.tasks // weight, 10)
    episodes, seed = (
        whole_number("episodes", usual if episodes is None else episodes, 1, MAX_EPISODES),
        check_seed(seed),
    )

    found = fit(start, game, opponents, steps, seed, progress)
    before, after, deviant = (
        measure(policy, opponents or [others], game, episodes, seed, "evaluation").profit
        for policy, others in [(start, start), (found.tuned, found.tuned), (found.deviant, found.tuned)]
    )
    result = {
        "kind": "tuning",
        "scenario": game.name,
        "script": start.name,
        "against": [policy.name for policy in opponents],
        "steps": steps,
        "episodes": episodes,
        "seed": seed,
        "policy": found.tuned.name,
        "parameters": found.tuned.parameters,
        "before": interval(before),
        "after": interval(after),
        "change": paired_difference(after, before),
        "deviant": found.deviant.name,
        "deviant_gain": paired_difference(deviant, after),
    }
    return cast(TuningResult, result)


def fit(
    start: ScriptPolicy,
    scenario: Scenario,
    opponents: Sequence[Policy],
    steps: int,
    seed: Seed,
    progress: Callable[[float, float], None] | None = None,
) -> Fit:
    """With no `opponents`, to a symmetric equilibrium."""
    done, total = 0.0, steps * (1 + DEVIANT_SHARE)

    def advance(played: float) -> None:
        nonlocal done
        done += played
        if progress is not None:
            progress(min(done, total), total)

    with kept_generators(), hashes_kept(scenario):  # users' code may draw from the generators
        seed_generators("tuning", seed, 0)
        tuned = Search(start, scenario, Opponents.of(opponents) if opponents else None, steps, seed, advance).run()
        others = Opponents.of(opponents or [tuned])
        return Fit(tuned, Search(tuned, scenario, others, int(steps * DEVIANT_SHARE), seed, advance).run())


def measure(
    policy: Policy, opponents: Sequence[Policy], scenario: Scenario, episodes: int, seed: Seed, stream: str
) -> Outcome:
    """As `eval` would."""
    cell = Cell(0, scenario.name, scenario, policy, Opponents.of(opponents), episodes, seed, stream, None)
    totals = Totals(episodes)
    totals.add(add_up(cell.play(range(episodes)), episodes))
    return Outcome(Entrant(policy.name, (policy,)), scenario, [totals])


def slowness(scenario: Scenario, opponents: Sequence[Policy] = ()) -> int:
    """What divides the usual work, so that a user's Python does not make it take many times as long."""
    return Cell(0, "", scenario, ScriptPolicy("expert"), Opponents.of(opponents), 1, 0, "tuning", None).weight


def _tunable(policy: Policy) -> ScriptPolicy:
    tunable = [name for name, script in SCRIPTS.items() if script.tuned]
    if not isinstance(policy, ScriptPolicy) or policy.script not in tunable:
        raise InputError(f"{policy.name} has no parameters to tune: name one of {', '.join(tunable)}")
    return policy


def _opponents(against: PolicyLike, scenario: Scenario) -> list[Policy]:
    opponents = make_policies(against)
    check_fit(len(opponents), scenario.bidders - 1, "opponents")
    for remote in filter(is_remote, opponents):
        raise InputError(f"tuning would call {remote.name} millions of times: tune against scripts or networks")
    return opponents
