"""Playing a posted task under its own rules. Under the same rules and unrated, tasks go as those of one episode do."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

from bidarena.base.errors import InputError, unknown
from bidarena.base.inputs import spelling
from bidarena.envs.batch import BatchMarket, BidTerms
from bidarena.envs.engine.carry import end_with_this_task, send_to
from bidarena.envs.ledger.answers import AnswerCommitter
from bidarena.envs.ledger.chain import Line
from bidarena.envs.ledger.events import Listener, Recorder, scorer_used, seated
from bidarena.envs.ledger.schema import EVENTS, End, Event, SeatedPolicy, Served
from bidarena.envs.ledger.served.market import Market
from bidarena.envs.ledger.served.request import FieldError, TaskRequest
from bidarena.envs.lineup import Lineup, Policy
from bidarena.envs.scenario import Scenario, make_scenario
from bidarena.envs.scenarios.fields import MAX_TASKS, SKILLS
from bidarena.envs.scenarios.listings import Profile

_CLIENTS_ACCOUNTS = [each.name for each in fields(End) if each.name != "bidders"]
_AN_EPISODE_KEEPS = ("bidders", "policies", "scorer")

Ask = Callable[[BatchMarket, Recorder], BidTerms]
"""Gives one step's bids."""


class PostedTask:
    """A task that is announced in `batch`. The market itself is not changed: `Market.after` takes the events."""

    def __init__(self, market: Market, request: TaskRequest) -> None:
        if "seed" not in request.model_fields_set:
            request = request.model_copy(update={"seed": market.default_seed})
        unsaid = {name for name in ("tasks_left", "direct_to") if getattr(request, name) is None}
        self.id = hashlib.sha256((market.history + request.model_dump_json(exclude=unsaid)).encode()).hexdigest()[:12]
        if request.new_market or not market.tasks:
            market = Market.new(market.scenario, market.default_seed, request.seed)
        self.market, self.request, names = market, request, market.scenario.bidder_names
        self.bidders = [at for at, name in enumerate(names) if name in (request.bidders or names)]

        batch = self.batch = BatchMarket(_rules(market, request, self.bidders), threads=1, autoreset=False)
        batch.start(request.seed)
        market.roster.seat(market.carried, batch.games, self.bidders)
        batch.skip_to([market.tasks])
        batch.episode_steps = batch.steps + batch.scenario.steps_per_task
        if request.direct_to is not None:
            send_to(batch.games, _chosen_seat(batch, request.direct_to))

    def play(self, policies: Mapping[str, Policy], listener: Listener) -> None:
        """`policies` are by the bidder's name. `listener` hears of each answer as it comes."""
        lineup = Lineup(self.batch, [policies[name] for name in self.batch.scenario.bidder_names])

        def ask(batch: BatchMarket, recorder: Recorder) -> BidTerms:
            turn = lineup.new_turn()
            recorder.remarks, turn.on_answer = turn.remarks, AnswerCommitter(recorder, turn).on_answer
            return lineup.play(turn)

        self.run(seated(lineup), ask, listener)

    def run(
        self,
        policies: Sequence[SeatedPolicy],
        ask: Ask,
        listener: Listener,
        next_line: Callable[[], Line] | None = None,
    ) -> None:
        """`next_line` is a ledger's, which the hooks' answers are then taken from."""
        batch = self.batch
        recorder = Recorder(
            batch, lambda events: listener(list(self._as_served(events))), policies=policies, next_line=next_line
        )
        recorder.started(batch)
        while not batch.over:
            bids = ask(batch, recorder)
            if batch.steps + 1 == batch.episode_steps:
                end_with_this_task(batch.games)
            batch.submit(bids)

    def _as_served(self, events: list[Event]) -> Iterator[Event]:
        """The recorder takes the task for a whole episode, which in the market's ledger it is not."""
        for event in events:
            match event["type"]:
                case "episode":
                    if any(event[key] != self.market.episode.get(key) for key in _AN_EPISODE_KEEPS):
                        yield self._episode(event)
                case "task":
                    yield from (event, self._request())
                case "end":
                    yield self._accounts(event)
                case _:
                    yield event

    def _episode(self, event: Event) -> Event:
        market, scenario = self.market, self.market.scenario
        served = asdict(Served(market.tasks, market.default_seed, scorer_used(scenario.scorer)))
        return event | {
            "seed": market.seed,
            "tasks": market.tasks + 1,
            "scenario": scenario.to_dict(),
            "served": served,
        }

    def _request(self) -> Event:
        return EVENTS["request"].fields.build(
            self.batch.scenario,
            task=self.market.tasks,
            id=self.id,
            body=self.request.model_dump(mode="json", exclude_unset=True, exclude_none=True),
            seed=self.request.seed,
            weights=dict(self.batch.scenario.weighted_scorer.weights),
        )

    def _accounts(self, end: Event) -> Event:
        market = self.market
        return EVENTS["accounts"].fields.build(
            task=market.tasks,
            **{name: market.accounts.get(name, 0) + end[name] for name in _CLIENTS_ACCOUNTS},
            ratings=market.ratings,
            carried=market.roster.keep(market.carried, self.batch.games, self.bidders),
            bidders=end["bidders"],
        )


def _rules(market: Market, request: TaskRequest, bidders: list[int]) -> Scenario:
    base, scorers = market.scenario, market.scorers
    most = base.tasks if base.base in SKILLS else MAX_TASKS  # a skill's policies plan for every task to come
    if market.tasks == most:
        raise FieldError(("new_market",), f"this market has had its {most:,} tasks: start a new one")
    named = request.scorer or base.scorer.name
    if (scorer := scorers.get(named) or scorers.get(spelling(named))) is None:
        raise FieldError(("scorer",), unknown("scorer", named, scorers))
    task = dict(base.listed_task(0) or {}) | {"criteria": None, "budget": request.budget_usd}
    task |= request.model_dump(
        include={"title", "acceptance_criteria", "high_risk", "deadline_days"}, exclude_none=True
    )
    names, profiles = base.bidder_names, [*base.profiles, *[Profile.parse({})] * base.bidders]
    changes: dict[str, Any] = {
        **request.model_dump(include={"weights", "rounds"}, exclude_none=True),
        **{"scorer": scorer, "trust": market.trust(scorer.name), "task_list": [task]},
        "routing": _routing(request) or base.routing,
        "tasks": min(market.tasks + (request.tasks_left or most), most),
        "profiles": [profiles[at].model_copy(update={"name": names[at]}) for at in bidders],
        "min_bids": min(base.min_bids, len(bidders)),
        "default_bidder": bidders.index(base.default_bidder) if base.default_bidder in bidders else 0,
        "own_seat": bidders.index(base.own_seat) if base.own_seat in bidders else -1,
    }
    try:
        return make_scenario(base, **changes)
    except InputError as error:  # all else has been checked
        raise FieldError(("weights" if request.weights else "scorer",), error) from None


def _routing(request: TaskRequest) -> str | None:
    if request.direct_to is None:
        return request.routing
    if request.high_risk:
        raise FieldError(("direct_to",), "a high-risk task always goes to auction: drop the mark, or the chosen bidder")
    if request.routing not in (None, "direct"):
        raise FieldError(("direct_to",), f"{request.routing} routing chooses its own winner: make the routing direct")
    return "direct"


def _chosen_seat(batch: BatchMarket, name: str) -> int:
    names = batch.scenario.bidder_names
    if name not in names:
        raise FieldError(
            ("direct_to",), f"bidder {name:.80} does not take part in this task: choose a bidder that does"
        )
    if not batch.read.beliefs[0, seat := names.index(name)].eligible:
        record = batch.read.records[0, seat]
        why = "lacks the skill" if record.free else "is away" if record.load < record.slots else "has no free slot"
        raise FieldError(("direct_to",), f"bidder {name:.80} {why}: choose another bidder, or hold an auction")
    return seat
