"""Single decisions as a data set and a reward function, in the form that TRL's `GRPOTrainer` takes."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from bidarena.base.errors import InputError, require_extra
from bidarena.base.inputs import whole_number
from bidarena.envs.batch import BatchMarket, Seats
from bidarena.envs.lineup import EMPTY, Lineup, check_fit, rotate_seats
from bidarena.envs.scenario import ScenarioLike
from bidarena.envs.view import to_views
from bidarena.policies.llm.chat import Messages, as_messages
from bidarena.policies.llm.reply import Reply
from bidarena.policies.llm.text_market import PENALTY, training_prompter
from bidarena.policies.llm.text_seats import Decision, TextSeats
from bidarena.policies.lookup import STANDARD, PolicyLike, make_policies, make_policy

if TYPE_CHECKING:
    from datasets import Dataset

_NO_BID = ""  # an empty reply leaves the game as a decline does


class TextDecisions:
    """The model makes one decision of an episode, and the policy `guide` makes the seat's others.

    A reply's reward is what it adds to the episode's rewards, against making no new bid on that step. An invalid one
    gets minus `penalty`, and no retry. Other keywords are prompt options or override the scenario.
    """

    def __init__(
        self,
        scenario: ScenarioLike = "market",
        opponents: PolicyLike = STANDARD,
        *,
        guide: PolicyLike = "zero",
        penalty: float = PENALTY,
        seed: int = 0,
        stream: str = "train",
        **settings: Any,
    ) -> None:
        self._prompter = training_prompter(scenario, penalty, settings)
        if self._prompter.options.chat:
            raise InputError("a row is one prompt and one reply: leave chat out, or train on a TextMarket")
        self._guide, self._opponents = make_policy(guide), make_policies(opponents)
        check_fit(len(self._opponents), self._prompter.scenario.bidders - 1, "opponents")
        self._seed, self._stream = whole_number("seed", seed, 0, 2**63 - 1), stream

    def dataset(self, episodes: int) -> "Dataset":
        """A row for each decision in that many episodes, with its `prompt`, `episode` and `step`."""
        require_extra("trl", "datasets")
        from datasets import Dataset

        lineup, seats = self._start(range(whole_number("episodes", episodes, 1, 1_000_000)))
        batch, rows = lineup.batch, []
        text_seats = TextSeats(batch, seats, self._prompter)
        while not batch.over:
            turn = lineup.new_turn()
            rows += [
                {"prompt": as_messages(each.request), "episode": each.seat // batch.bidders, "step": batch.steps}
                for each in text_seats.decisions(turn)
            ]
            batch.submit(lineup.play(turn))
        if not rows:
            raise InputError("the bidder is never asked to bid in these episodes: take more, or change the scenario")
        return Dataset.from_list(rows)

    def reward(
        self,
        completions: Sequence[str | Messages],
        episode: Sequence[int],
        step: Sequence[int],
        log_metric: Callable[[str, float], None] | None = None,
        **_: Any,
    ) -> list[float]:
        """For a reply to each of some rows. The trainer passes the rows' columns by name."""
        if not len(completions) == len(episode) == len(step):
            raise InputError("give an episode and a step for each completion")
        texts = [each if isinstance(each, str) else each[-1].get("content") or "" for each in completions]
        earned, invalid = self._play(texts, episode, step)
        if log_metric:
            log_metric("valid_replies", 1 - float(invalid.mean()))
        without, _invalid = self._play([_NO_BID] * len(texts), episode, step)
        return list((earned - without - self._prompter.penalty * invalid).tolist())

    def _play(self, texts: Sequence[str], episodes: Sequence[int], steps: Sequence[int]) -> tuple[Any, Any]:
        """Each text's episode, with the text as the reply on its step. Returns the rewards and which were invalid."""
        lineup, seats = self._start(episodes)
        batch, due = lineup.batch, np.asarray(steps)
        earned, invalid, played = np.zeros(len(texts)), np.zeros(len(texts), bool), 0
        while not batch.over:
            turn = lineup.new_turn()
            rows = np.flatnonzero((due == batch.steps) & turn.pending[seats])
            turn.pending[seats[rows]], played = False, played + len(rows)
            for row, view in zip(rows.tolist(), to_views(batch, seats[rows]), strict=True):
                decision = Decision(int(seats[row]), view, self._prompter.form(view), "")
                decision.take_reply(Reply(texts[row]))
                decision.commit(turn)
                invalid[row] = bool(decision.faults)
            earned += batch.submit(lineup.play(turn)).reshape(-1)[seats]
        if played < len(texts):
            raise InputError("a row is no decision of these episodes: take rows and rewards from one TextDecisions")
        return earned, invalid

    def _start(self, episodes: Sequence[int]) -> tuple[Lineup, Seats]:
        batch = BatchMarket(self._prompter.scenario, len(episodes), autoreset=False, stream=self._stream)
        batch.start(self._seed, list(episodes))
        seats, seating = rotate_seats(batch.scenario.seat_turns(batch.episodes), batch.bidders, len(self._opponents))
        seating[seating == EMPTY] = len(self._opponents)
        return Lineup(batch, [*self._opponents, self._guide], seating), seats
