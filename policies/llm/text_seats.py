"""The text path through one episode, shared by `LLMPolicy` and `TextMarket`: prompts out, replies in, bids made."""

from collections.abc import Callable, Iterator

import numpy as np

from bidarena.envs.batch import BatchMarket, Seats
from bidarena.envs.engine.appraise import appraise
from bidarena.envs.engine.readout import plain
from bidarena.envs.lineup import Remark, Turn
from bidarena.envs.view import Bid, View, to_offer, to_views
from bidarena.policies.llm.chat import Chat, Messages, as_messages
from bidarena.policies.llm.history import History
from bidarena.policies.llm.prompt import Prompter
from bidarena.policies.llm.reply import FAULTS, Fault, Form, Reply

ATTEMPTS = 2
TALLIES = (
    "calls",
    "retries",
    "declared_failures",
    *FAULTS,
    "prompt_tokens",
    "reply_tokens",
    "calls_without_usage",
    "no_candidate_pays",
)


class Decision:
    """One seat's question on one step. While `prompt` is not None, it waits for a reply to that."""

    def __init__(self, seat: int, view: View, form: Form, prompt: str, chat: Chat | None = None) -> None:
        self.seat, self.view, self.form, self._chat = seat, view, form, chat
        self.prompt: str | None = prompt
        self.replies: list[Reply] = []
        self.faults: list[Fault] = []
        self.bids: list[Bid] = []
        self.texts: dict[str, str] = {}

    @property
    def request(self) -> str | Messages:
        """All that the model is to read: the prompt or, in a chat, the conversation that ends with it."""
        assert self.prompt is not None
        return [*self._chat.messages, *as_messages(self.prompt)] if self._chat else self.prompt

    def take_reply(self, reply: Reply) -> None:
        asked, self.prompt = self.prompt, None
        self.replies.append(reply)
        if self._chat:
            self._chat.add(str(asked), reply.text)
        try:
            self.bids, self.texts = self.form.read(reply)
        except Fault as fault:
            self.faults.append(fault)
            if len(self.replies) < ATTEMPTS and fault.kind != "timeout":  # only a version 1 record holds one
                retry = f"Your first reply was refused: {fault}. Reply again; this is your last try."
                self.prompt = retry if self._chat else f"{asked}\n\n{retry}"
            elif self._chat:
                self._chat.preface = f"That reply was refused too, so it was not played: {fault}."

    def commit(self, turn: Turn) -> None:
        """Make the bid. Without one, the bidder sits the task out or keeps its standing bid."""
        bid = self.bids[0] if self.bids else None
        if self.bids and self.form.candidates > 1:
            # Of those that at least break even, the best-scoring; on a tie, the one with most margin.
            offers = [to_offer(each) for each in self.bids]
            worth = appraise(turn.batch.games, turn.batch.scenario.weighted_scorer, self.seat, offers)
            bid = self.bids[max(worth, key=worth.__getitem__)] if worth else None
            turn.tally("no_candidate_pays", self.seat, bid is None)
        if len(self.faults) == len(self.replies):
            turn.remarks[self.seat] = Remark(note=str(self.faults[-1]), failure=self.faults[-1].kind)
            turn.tally("declared_failures", self.seat)
        elif note := self.texts.get("note"):
            turn.remarks[self.seat] = Remark(note=note)
        turn.batch.mediation.say(self.seat, self.texts.get("message", ""))
        for fault in self.faults:
            turn.tally(fault.kind, self.seat)
        turn.tally("retries", self.seat, len(self.replies) - 1)
        for reply in self.replies:
            turn.tally("calls", self.seat)
            turn.tally("prompt_tokens", self.seat, reply.prompt_tokens or 0)
            turn.tally("reply_tokens", self.seat, reply.reply_tokens or 0)
            turn.tally("calls_without_usage", self.seat, reply.prompt_tokens is None or reply.reply_tokens is None)
        turn.offer(np.array([self.seat]), np.array([to_offer(bid)], float))


class TextSeats:
    """Some seats for one episode. It watches the batch, since a task's last bids are gone by the next step."""

    def __init__(self, batch: BatchMarket, seats: Seats, prompter: Prompter) -> None:
        self.seats, self.prompter = seats, prompter
        self.listeners: list[Callable[[int, View], None]] = []  # of each seat's view, once a step's bids are in
        options = prompter.options
        self.histories = {
            seat: History(prompter.scenario, options.history, seat % batch.bidders) for seat in seats.tolist()
        }
        self.chats = {seat: Chat(prompter, history) for seat, history in self.histories.items() if options.chat}
        batch.watchers.append(self)

    def decisions(self, turn: Turn) -> Iterator[Decision]:
        """One at a time, so that the first calls are under way while the later prompts are written."""
        seats = self.seats[turn.pending[self.seats]]
        for seat, view in zip(seats.tolist(), to_views(turn.batch, seats), strict=True):
            form, chat = self.prompter.form(view), self.chats.get(seat)
            prompt = chat.prompt(view, form) if chat else self.prompter.prompt(view, self.histories[seat], form)
            yield Decision(seat, view, form, prompt, chat)

    def decided(self, batch: BatchMarket) -> None:
        markets = batch.read.markets
        for (seat, history), view in zip(self.histories.items(), to_views(batch, self.seats), strict=True):
            market = markets[seat // batch.bidders]
            jobs = [] if view.rounds_left or view.fast_path else plain(market["jobs"])
            job = next((job for job in jobs if job.seat == history.seat), None)
            history.add(view, job, bool(job and view.won_last and market["assigned"]))
            history.add_talk(view, batch.mediation.from_bidders.get(seat, ""))
            for listener in self.listeners:
                listener(seat, view)

    def moved_on(self, batch: BatchMarket) -> None:
        """The next decision reads its own view."""

    def started(self, batch: BatchMarket) -> None:
        """Its episode is over. The list is replaced, since the batch is going through it."""
        batch.watchers = [watcher for watcher in batch.watchers if watcher is not self]
