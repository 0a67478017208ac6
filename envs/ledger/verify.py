"""Deriving every decision of a ledger again, from its settings, its bids and its hooks' answers alone."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bidarena.base.errors import InputError
from bidarena.envs import ENV_ID
from bidarena.envs.batch import BatchMarket, BidTerms
from bidarena.envs.ledger.answers import AnswerCommitter
from bidarena.envs.ledger.chain import Line, LineError, Lines, body_of, open_ledger
from bidarena.envs.ledger.committed import Committed
from bidarena.envs.ledger.events import Listener, Recorder
from bidarena.envs.ledger.replay import MAKES_NO_SENSE, episode_at, senseless
from bidarena.envs.ledger.schema import STOP, Episode, Event
from bidarena.envs.ledger.served.market import Market
from bidarena.envs.ledger.served.posted import Ask, PostedTask
from bidarena.envs.ledger.served.request import RatingRequest, TaskRequest
from bidarena.envs.ledger.story import typed
from bidarena.envs.lineup import Turn
from bidarena.envs.scenario import stored_scenario
from bidarena.scoring.scorer import ScoreFunction

_STOP_BODY = body_of(STOP)
_GO_ON = "the run is unfinished, so --resume it, or serve it again"


class Verification(NamedTuple):
    ok: bool
    lines: int  # that agree
    episodes: int  # that agree to their end
    hash: str  # of the last line that agrees, which stands for all before it
    line: int | None = None  # the first that differs
    difference: str | None = None


def verify_ledger(
    path: str | Path, scorer: ScoreFunction | None = None, progress: Callable[[float, float], None] | None = None
) -> Verification:
    """`scorer` is the user's function that the ledger was made with, if it was. A ledger never names code to run."""
    with open_ledger(Path(path)) as file:
        committed, episodes, fault = Committed(Lines(Path(path), file)), 0, None
        size = Path(path).stat().st_size  # 0 for a pipe

        def on_step() -> None:
            if progress is not None and size:
                progress(file.tell(), size)

        try:
            while not episodes or committed.upcoming(1):
                _follow_episode(committed, scorer, on_step)
                episodes += 1
                on_step()
            if committed.lines.torn:
                raise _unfinished(committed)
        except LineError as error:
            fault = error
    lines, digest = (committed.last.number, committed.last.digest.decode()) if committed.last else (0, "")
    return Verification(not fault, lines, episodes, digest, *((fault.line, fault.fault) if fault else ()))


def _follow_episode(committed: Committed, scorer: ScoreFunction | None, on_step: Callable[[], None]) -> None:
    episode, batch = _set_up(_next_line(committed), scorer)

    def confirm(events: list[Event]) -> None:
        for event in events:
            if not committed.confirm(committed.body_of(event)):
                raise _unfinished(committed)

    def ask(batch: BatchMarket, recorder: Recorder) -> BidTerms:
        turn = Turn(batch, {})
        recorder.remarks = turn.remarks
        if not AnswerCommitter(recorder, turn).restore(committed):
            raise _unfinished(committed)
        on_step()
        return turn.bids

    if episode.served:
        return _follow_market(committed, Market.new(batch.scenario, episode.served.default_seed), ask, confirm)
    recorder = Recorder(batch, confirm, policies=episode.policies, next_line=lambda: _next_line(committed))
    batch.start(episode.seed, [episode.episode])
    while not batch.over:
        if _next_line(committed).body == _STOP_BODY:
            confirm([STOP])
            return
        batch.submit(ask(batch, recorder))


def _follow_market(committed: Committed, market: Market, ask: Ask, confirm: Listener) -> None:
    """A served market goes on to the end of the file. Its clients' requests and ratings are inputs, as bids are."""
    events: list[Event] = []

    def take(derived: list[Event]) -> None:
        confirm(derived)
        events.extend(derived)

    while lines := committed.upcoming(3):
        line, first = lines[0], lines[0].event()
        try:
            if first["type"] == "client_rating":
                take(market.rating(RatingRequest(task_id=market.request["id"], accepted=first["accepted"])))
            else:
                opens = first["type"] == "episode"
                policies = typed(Episode, first if opens else market.episode).policies
                if len(lines) < 2 + opens:
                    raise _unfinished(committed)
                line = lines[1 + opens]
                task = PostedTask(market, TaskRequest.model_validate(line.event()["body"]))
                task.run(policies, ask, take, lambda: _next_line(committed))
        except LineError:
            raise
        except MAKES_NO_SENSE as error:
            raise senseless(line, error) from None
        if not events:
            raise line.error("it repeats the rating before it")
        market = market.after(events)
        events.clear()


def _set_up(line: Line, scorer: ScoreFunction | None) -> tuple[Episode, BatchMarket]:
    episode, used = episode_at(line), f"{line.path} was made with"
    if episode.env != ENV_ID:
        raise InputError(f"{used} {episode.env:.40}, and this is {ENV_ID}: verify it with that release, or replay it")
    own = (episode.served or episode).scorer
    if own.built_in and scorer is not None:
        raise InputError(f"{used} the built-in scorer {own.name:.80}: drop --scorer")
    if not own.built_in and scorer is None:
        raise InputError(f"{used} a user's scorer: name it by --scorer FILE.py:{own.name:.80}")
    try:
        fields = {**episode.scenario, "scorer": scorer} if scorer else episode.scenario
        batch = BatchMarket(stored_scenario(fields), threads=1, autoreset=False, stream=episode.stream)
    except InputError as error:
        raise line.error(str(error)) from None
    if any(seat >= batch.bidders for policy in episode.policies for seat in policy.seats):
        raise line.error("a policy has a seat that does not exist")
    return episode, batch


def _next_line(committed: Committed) -> Line:
    if (line := committed.next_line()) is None:
        raise _unfinished(committed)
    return line


def _unfinished(committed: Committed) -> LineError:
    number = committed.last.number + 1 if committed.last else 1
    return LineError(committed.lines.path, number, f"it is missing or cut off: {_GO_ON}")
