"""Turning the engine's records into plain JSON events, as `schema` declares them.

What concerns many bidders at once is one event with a table: an object of equally long columns.
"""

from collections import namedtuple
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bidarena.base.errors import InputError
from bidarena.envs import ENV_ID
from bidarena.envs.batch import BatchMarket, Seats
from bidarena.envs.engine.quote import bid_fee
from bidarena.envs.engine.readout import plain
from bidarena.envs.engine.state import BY_FAST_PATH, DEFAULT_EFFORT, NOBODY, PLANS, ROUTES, SINGLE
from bidarena.envs.ledger.chain import Line
from bidarena.envs.ledger.hook_answers import answer_event, read_answer
from bidarena.envs.ledger.schema import EVENTS, FORMAT, Event, ScorerUsed, SeatedPolicy
from bidarena.envs.lineup import Lineup, Remark
from bidarena.envs.roles.exchanges import MEDIATOR, REFEREE
from bidarena.envs.roles.hook import Hook
from bidarena.scoring.ranking import losing_term
from bidarena.scoring.scorer import Scorer

DIGITS = 4  # of shares that the engine does not round itself
_Scored = namedtuple("_Scored", ("total", "terms"))
_NO_REMARK = Remark()

Listener = Callable[[list[Event]], None]


class Recorder:
    """Watches a batch of one, and hands each listener the events as they happen.

    Set `remarks` to a turn's before the step, and its notes, rejections and failures are recorded too.
    `next_line` gives the next line of a ledger that is being followed, from which a hook's answer is then taken.
    """

    def __init__(
        self,
        batch: BatchMarket,
        *listeners: Listener,
        policies: Sequence[SeatedPolicy] = (),
        next_line: Callable[[], Line | None] | None = None,
    ) -> None:
        if batch.markets != 1:
            raise InputError(f"a batch of {batch.markets} markets cannot be recorded: play one at a time")
        self.listeners, self.policies = listeners, list(policies)
        self.remarks: Mapping[int, Remark] = {}
        self.unrecorded: Seats = np.empty(0, np.int64)  # asked on this step, in the order that their answers go in
        self.policy_of = np.full(batch.bidders, len(policies))  # by seat
        for index, policy in enumerate(policies):
            self.policy_of[policy.seats] = index
        self._order = self.policy_of.argsort(kind="stable")
        self._watching, self._anyone_asked, self._bidding_cost = False, False, 0
        self._batch, self._next_line = batch, next_line
        self._missed: dict[int, list[int]] | None = None  # by seat, once a step's award has gone out ahead of its jobs
        batch.watchers.append(self)

    def started(self, batch: BatchMarket) -> None:
        self._watching, self._bidding_cost, self._missed = True, 0, None
        self._emit([_episode(batch, self.policies), *self._call(batch)])

    def decided(self, batch: BatchMarket) -> None:
        if not self._watching:  # it came in the middle of an episode
            return
        market, missed, self._missed = _market(batch), self._missed, None
        events = self._bidding(batch, market) if missed is None else []
        if _ends_task(batch):
            events += _jobs(batch, market, missed or {})
        self._emit(events)

    def moved_on(self, batch: BatchMarket) -> None:
        if self._watching:
            self._emit([_end(batch)] if batch.over else list(self._call(batch)))

    def record_early(self, batch: BatchMarket, count: int) -> None:
        """Record the next `count` answers before the step, from a copy of the batch that has taken them."""
        self._emit(self._answers(batch, _market(batch), count))

    def recall(self, hook: Hook, request: Any) -> Any | None:
        if self._watching and hook.role != MEDIATOR and self._missed is None:
            self._missed = {}
            self._emit(self._bidding(self._batch, _market(self._batch)))
        line = self._next_line() if self._watching and self._next_line else None
        return line and read_answer(line, hook.role, request)

    def keep(self, hook: Hook, request: Any, answer: Any) -> None:
        if self._missed is not None and hook.role == REFEREE and not request.redo:
            self._missed[request.seat] = [place for place, passed in enumerate(answer.passed) if not passed]
        if self._watching:
            self._emit([answer_event(hook.role, request, answer)])

    def _bidding(self, batch: BatchMarket, market: Any) -> list[Event]:
        """A step's answers and scores, and any award."""
        events, entries = self._answers(batch, market, len(self.unrecorded)), batch.read.entries[0]
        if self._anyone_asked and market.valid_bids:
            events.append(_scores(batch, market, entries))
        if _ends_task(batch):
            events += _award(batch, market, entries)
        return events

    def _emit(self, events: list[Event]) -> None:
        for listener in self.listeners:
            listener(events)

    def _call(self, batch: BatchMarket) -> Iterator[Event]:
        """What the market sends out before a step."""
        market, beliefs = _market(batch), batch.read.beliefs[0]
        asked = (is_asked := beliefs["asked"]).nonzero()[0]
        self.unrecorded, self.remarks = self._order[is_asked[self._order]], {}
        self._anyone_asked = len(asked) > 0
        if batch.steps % batch.scenario.steps_per_task == 0:
            yield _task(batch, market)
        if market.round and len(asked):
            etas = batch.views(np.arange(batch.bidders))["counter_eta_days"]
            table = _table("counteroffers", asked, beliefs, price=beliefs["counteroffer"], eta_days=etas)
            if messages := batch.mediation.to_bidders:
                table["message"] = [messages.get(seat) for seat in table["seat"]]
            yield _event("counteroffers")(market, bidders=table)
        if not market.round and (market.primary != NOBODY if market.fast_path else market.route != BY_FAST_PATH):
            route = ROUTES[BY_FAST_PATH if market.fast_path else market.route]
            cost, self._bidding_cost = market.bidding_cost - self._bidding_cost, market.bidding_cost
            primary = None if market.primary == NOBODY else market.primary
            yield _event("routing")(market, route=route, primary=primary, asked=asked.tolist(), bidding_cost=cost)

    def _answers(self, batch: BatchMarket, market: Any, count: int) -> list[Event]:
        seats, self.unrecorded = self.unrecorded[:count], self.unrecorded[count:]
        beliefs = batch.read.beliefs[0]
        bids, break_evens = plain(beliefs["bid"][seats]), beliefs["bid_break_even"]
        return [
            _answer(batch, market, seat, bid, break_evens[seat], self.remarks.get(seat, _NO_REMARK))
            for seat, bid in zip(seats.tolist(), bids, strict=True)
        ]


def seated(lineup: Lineup) -> list[SeatedPolicy]:
    """The policies at the first market, in the order that the line-up asks them."""
    seats: dict[Any, list[int]] = {policy: [] for policy in lineup.policies}
    for seat, index in enumerate(lineup.seating[0].tolist()):
        if index >= 0:
            seats[lineup.policies[index]].append(seat)
    scenario = lineup.batch.scenario
    return [SeatedPolicy(policy.name, policy.fingerprint(scenario), taken) for policy, taken in seats.items() if taken]


def scorer_used(scorer: Scorer) -> ScorerUsed:
    return ScorerUsed(scorer.name, scorer.version, list(scorer.terms), scorer.function is None)


def _market(batch: BatchMarket) -> Any:
    return plain(batch.read.markets)[0]


def _ends_task(batch: BatchMarket) -> bool:
    return (batch.steps + 1) % batch.scenario.steps_per_task == 0


def _event(kind: str) -> Callable[..., Event]:
    """Takes a record, from which any field that is declared and not given is read, and then fields by name."""
    return EVENTS[kind].fields.build


def _table(kind: str, seats: Seats, *records: NDArray[Any], **columns: Any) -> dict[str, list[Any]]:
    """All are by seat. A column that is declared and not given is read from the first record that has it."""
    layout, table = EVENTS[kind].columns, {"seat": seats.tolist()}
    for each in records:
        for name in layout.required.intersection(each.dtype.names or ()).difference(columns, table):
            columns[name] = each[name]
    for name, column in columns.items():
        if column is not None:
            values = column[seats]
            table[name] = (values.round(DIGITS) if values.dtype.kind == "f" else values).tolist()
    return layout.build(**table)


def _episode(batch: BatchMarket, policies: list[SeatedPolicy]) -> Event:
    scenario = batch.scenario
    return _event("episode")(
        scenario,
        format=FORMAT,
        env=ENV_ID,
        seed=batch.seed,
        stream=batch.stream,
        episode=int(batch.episodes[0]),
        bidders=scenario.bidder_names,
        policies=[asdict(policy) for policy in policies],
        scorer=asdict(scorer_used(scenario.scorer)),
        scenario=scenario.to_dict(),
    )


def _task(batch: BatchMarket, market: Any) -> Event:
    listed, partners = batch.scenario.listed_task(market.listed), batch.read.partners(0) if market.parts > 1 else ()
    read, job = batch.read, batch.read.quote(0, slice(None), DEFAULT_EFFORT, SINGLE)
    scenario, records, beliefs = batch.scenario, read.records[0], read.beliefs[0]
    return _event("task")(
        market,
        title=(listed and listed.title) or "",
        acceptance_criteria=list(listed.acceptance_criteria) if listed else [],
        deadline_days=market.deadline,
        difficulty=round(market.difficulty, DIGITS),
        partners=[{name: round(value, DIGITS) for name, value in each.items()} for each in partners],
        bidders=_table(
            "task",
            np.arange(batch.bidders),
            records,
            eligible=beliefs["eligible"],
            skill=read.abilities["skill"][0],
            cost=np.asarray(job.cost, np.int64),
            days_needed=np.asarray(job.days),
            success_chance=np.asarray(job.chance),
            estimated_cost=beliefs["cost"].astype(np.int64) if scenario.misjudged else None,
            estimated_chance=beliefs["chance"] if scenario.misjudged else None,
            free=records["free"] if scenario.shows_rivals else None,
            reputation=np.rint(records["reputation"] * market.budget).astype(np.int64)
            if scenario.shows_rivals
            else None,
        ),
    )


def _answer(batch: BatchMarket, market: Any, seat: int, bid: Any, break_even: float, remark: Remark) -> Event:
    task, note, failure = market.task, remark.note, remark.failure
    message = batch.mediation.from_bidders.get(seat)
    if market.round:
        return _event("response")(
            bid, task=task, round=market.round, seat=seat, eta_days=bid.eta, failure=failure, note=note, message=message
        )
    if not bid.made:
        kind = "failure" if failure else "rejection" if remark.rejection else "decline"
        return _event(kind)(market, seat=seat, reason=failure or remark.rejection, note=note)
    job = batch.read.quote(0, seat, bid.effort, bid.plan)
    told = batch.read.quote(0, seat, bid.effort, bid.plan, "belief") if batch.scenario.misjudged else None
    return _event("bid")(
        bid,
        task=task,
        seat=seat,
        eta_days=bid.eta,
        plan=PLANS[bid.plan],
        cost=round(job.cost),
        success_chance=round(float(job.chance), DIGITS),
        break_even=round(float(break_even)),
        estimated_cost=told and round(told.cost),
        estimated_chance=told and round(float(told.chance), DIGITS),
        fee=bid_fee(batch.scenario.bid_cost, market.budget) or None,
        note=note,
        message=message,
    )


def _scores(batch: BatchMarket, market: Any, entries: NDArray[Any]) -> Event:
    """The valid bids, best first. A row of `terms` is in the order of the scorer's."""
    seats, terms = entries["holder"][: market.valid_bids], entries["terms"][:, : len(batch.scenario.scorer.terms)]
    return _event("scores")(market, bidders=_table("scores", seats, entries, entries["record"], terms=terms))


def _award(batch: BatchMarket, market: Any, entries: NDArray[Any]) -> Iterator[Event]:
    scenario = batch.scenario
    names, seats = scenario.scorer.terms, entries["holder"][: market.valid_bids]
    scored = map(_Scored, entries["total"][seats].tolist(), entries["terms"][seats].tolist())
    ranked: dict[int, Any] = dict(zip(seats.tolist(), scored, strict=True))
    winner: Any = ranked.pop(market.winner, None)
    yield _event("no_award" if market.winner == NOBODY else "award")(
        market,
        seat=None if market.winner == NOBODY else market.winner,
        payment="posted_price" if market.assigned else _payment(scenario.payment, market),
        fallback=scenario.fallback if market.fell_back and market.winner != NOBODY else None,
        scorer=scenario.scorer.name,
        scorer_version=scenario.scorer.version,
        terms=dict(zip(names, winner.terms, strict=False)) if winner else {},
    )
    if ranked:
        lost_on = [
            "fallback" if market.fell_back else "tie" if bid.total == winner.total else names[losing_term(bid, winner)]
            for bid in ranked.values()
        ]
        table = EVENTS["cancellations"].columns.build(seat=list(ranked), lost_on=lost_on)
        yield _event("cancellations")(market, bidders=table)


def _jobs(batch: BatchMarket, market: Any, missed: Mapping[int, list[int]]) -> Iterator[Event]:
    """`missed` has the criteria that a user's referee found wanting."""
    for attempt, job in enumerate(plain(market.jobs)):
        if job.seat == NOBODY:
            break
        if attempt:
            yield _event("reassignment")(job, task=market.task)
        drawn = ((job.first_missed + place) % market.criteria for place in range(market.criteria - job.passed))
        yield from _job(batch, market, job, missed.get(job.seat) or sorted(drawn))


def _payment(rule: str, market: Any) -> str:
    """An award without an auction pays the bid itself."""
    return "first_price" if market.closed or market.fell_back else rule


def _job(batch: BatchMarket, market: Any, job: Any, missed: list[int]) -> Iterator[Event]:
    task, bidder = market.task, batch.read.records[0, job.seat]
    yield _event("delivery")(job, task=task, eta_days=float(batch.read.bids[0, job.seat].eta))
    yield _event("verdict")(job, task=task, missed=missed)
    if missed:
        yield _event("dispute")(job, task=task, redo_passed=job.finished, redone=job.redone and None)
    paid, actual = job.payout - job.late_fee - job.bond, job.cost + job.redo_cost
    yield _event("payout")(
        job, task=task, projected=job.price, withheld=job.price - job.payout, paid=paid, actual=actual
    )
    record = {name: round(float(bidder[name]), DIGITS) for name in ("track_record", "portfolio")}
    yield _event("rating")(job, task=task, accepted=not missed, **record)


def _end(batch: BatchMarket) -> Event:
    read = batch.read
    table = _table("end", np.arange(batch.bidders), read.records[0], read.accounts[0], profit=read.profits[0])
    return _event("end")(_market(batch), bidders=table)
