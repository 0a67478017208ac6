"""One step's answers and the ledger: taking back those that it holds, and committing new ones as they come."""

import numpy as np

from bidarena.envs.batch import Seats
from bidarena.envs.engine.offers import Offer
from bidarena.envs.engine.state import PLANS
from bidarena.envs.ledger.chain import Line, LineError
from bidarena.envs.ledger.committed import Committed
from bidarena.envs.ledger.events import Recorder
from bidarena.envs.ledger.replay import MAKES_NO_SENSE, senseless
from bidarena.envs.ledger.schema import Absence, OpeningBid, Response
from bidarena.envs.ledger.story import typed
from bidarena.envs.lineup import Remark, Turn
from bidarena.envs.roles.mediating import Mediation
from bidarena.envs.view import DECLINE


class AnswerCommitter:
    """Answers go in by the recorder's order, so the bytes do not depend on which of several slow bidders is first."""

    def __init__(self, recorder: Recorder, turn: Turn) -> None:
        self.recorder, self.turn = recorder, turn
        self.fault: Exception | None = None  # of the ledger, which a policy that met it would take the blame for
        self._answered = ~turn.pending

    def restore(self, committed: Committed) -> bool:
        """Answer for the seats whose answers are committed. Returns whether that is all of them."""
        due, offers = self.recorder.unrecorded, list[Offer]()
        opening = not self.turn.batch.read.markets["round"][0]
        try:
            for seat, line in zip(due.tolist(), committed.upcoming(len(due)), strict=False):
                offer, self.turn.remarks[seat] = _read_answer(line, seat, opening, self.turn.batch.mediation)
                offers.append(offer)
        except LineError:
            self._take(due[: len(offers)], offers)
            self._commit()  # an earlier line may differ too, and must be named first
            raise
        self._take(due[: len(offers)], offers)
        if offers and len(offers) < len(due):
            self._commit()
        return len(offers) == len(due)

    def on_answer(self, seats: Seats) -> None:
        """Policies are asked one after another, so all those before this one have answered too."""
        self._answered[seats] = True
        if len(seats):
            try:
                self._commit(self.recorder.policy_of[seats[0]])
            except Exception as error:
                self.fault = error
                raise

    def _take(self, seats: Seats, offers: list[Offer]) -> None:
        if offers:
            self.turn.pending[seats], self._answered[seats] = False, True
            self.turn.offer(seats, np.array(offers, float))

    def _commit(self, asking: int = 0) -> None:
        due, policy_of, count = self.recorder.unrecorded, self.recorder.policy_of, 0
        while count < len(due) and (self._answered[due[count]] or policy_of[due[count]] < asking):
            count += 1
        if count:  # the step has to wait for every answer, so a copy takes these
            self.recorder.record_early(self.turn.batch.preview(self.turn.bids), count)


def _read_answer(line: Line, seat: int, opening: bool, mediation: Mediation) -> tuple[Offer, Remark]:
    event = line.event()
    kinds = ("bid", "decline", "rejection", "failure") if opening else ("response",)
    if event["type"] not in kinds or event.get("seat") != seat:
        raise line.error(f"a {kinds[0]} from seat {seat} is due here")
    try:
        mediation.say(seat, event.get("message", ""))
        if not opening:
            response = typed(Response, event)
            offer = DECLINE if response.failure else DECLINE._replace(price=response.price / 100, eta=response.eta_days)
            return offer, Remark(response.note, failure=response.failure)
        if event["type"] == "bid":
            bid = typed(OpeningBid, event)
            return Offer(bid.price / 100, bid.eta_days, bid.confidence, bid.effort, PLANS.index(bid.plan)), Remark(
                bid.note
            )
        absence = typed(Absence, event)
        reasons = {} if absence.type == "decline" else {absence.type: absence.reason}
        return DECLINE, Remark(absence.note, **reasons)
    except MAKES_NO_SENSE as error:
        raise senseless(line, error) from None
