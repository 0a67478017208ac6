"""What each role's function is given and returns, in dollars and days. A batched one has an array in every field."""

import functools
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

from pydantic import Field, StrictBool, TypeAdapter, ValidationError

from bidarena.base.errors import InputError
from bidarena.base.inputs import MAX_DOLLARS

MAX_MESSAGE, MAX_TEXT, MAX_DAYS = 500, 1_000_000, 1000

Dollars = Annotated[float, Field(strict=True, ge=0, le=MAX_DOLLARS)]
Days = Annotated[float, Field(strict=True, ge=0, le=MAX_DAYS)]
Message = Annotated[str, Field(strict=True, max_length=MAX_MESSAGE)]
Text = Annotated[str, Field(strict=True, max_length=MAX_TEXT)]


class StandingBid(NamedTuple):
    """What a mediator is given: one bid, as a negotiation round begins."""

    task: int
    round: int  # from 1
    rounds_left: int  # after this one
    budget: float
    bidder: str
    seat: int
    rank: int  # from 1
    bids: int  # that stand for this task
    price: float
    eta_days: float
    confidence: float
    price_to_lead: float  # if nobody else moved; the leader's is its own price
    lowest_price: float  # that the bidder may reach in this round
    message: str  # the bidder's last, with `talk`
    luck: int  # a seed for this bid and round


class Counteroffer(NamedTuple):
    """A mediator's request, which binds nobody and is never above the bid. Left out, the ETA is a day less."""

    price: Dollars
    eta_days: Days | None = None
    message: Message = ""


class Job(NamedTuple):
    """What a `work` or `referee` function is given: one attempt at an awarded task."""

    task: int
    title: str
    criteria: tuple[str, ...]
    kind: int
    budget: float
    bidder: str
    seat: int
    price: float
    eta_days: float
    confidence: float
    effort: float
    redo: bool  # the first attempt failed
    luck: int  # a seed for this attempt

    # For `work`, what the simulation drew. For `referee`, the same after what `work` returned.
    cost: float
    days: float
    passed: bool

    deliverable: str  # for `referee`; and for `work` on a redo, the one that failed
    feedback: str  # on a redo, what the referee said of the first attempt


class Delivery(NamedTuple):
    """What a `work` function returns. What is left out stays as the simulation drew it."""

    deliverable: Text = ""
    cost: Dollars | None = None
    days: Days | None = None
    passed: StrictBool | None = None


class Verdict(NamedTuple):
    """What a referee returns: whether the job, or each of its criteria, passed, and feedback for a redo."""

    passed: StrictBool | tuple[StrictBool, ...]  # for the whole job, or for each of its criteria
    feedback: Text = ""


class Role(NamedTuple):
    name: str  # of the scenario's field
    built_in: tuple[str, ...]
    answer: Any  # a function may also return the first field alone
    remedy: str

    def whole(self, returned: Any) -> Any:
        return returned if isinstance(returned, self.answer) else self.answer(returned)

    def checked(self, returned: Any, request: Any = None) -> Any:
        """One answer in plain values. A verdict on a `request` has one for each criterion."""
        given = [each.tolist() if hasattr(each, "tolist") else each for each in self.whole(returned)]
        try:
            answer = _validator(self.answer)(given)
        except ValidationError as error:
            fault = error.errors()[0]
            place = int(fault["loc"][0])
            found = f"{self.answer._fields[place]} = {given[place]!r:.60}"
            raise InputError(f"{found} ({fault['msg'].lower()}): {self.remedy}") from None
        if self.answer is not Verdict or request is None:
            return answer
        criteria = len(request.criteria)
        each = answer.passed if isinstance(answer.passed, tuple) else (answer.passed,) * criteria
        if len(each) != criteria:
            raise InputError(f"{len(each)} verdicts on {criteria} criteria: {self.remedy}")
        return answer._replace(passed=each)


@functools.cache
def _validator(answer: type) -> Callable[[Any], Any]:
    return TypeAdapter(answer).validator.validate_python


MEDIATOR = Role("mediator", ("lead", "taskbounty"), Counteroffer, "return a price, or a bidarena.Counteroffer")
WORK = Role("work", ("simulated",), Delivery, "return the deliverable as text, or a bidarena.Delivery")
REFEREE = Role(
    "referee", ("simulated",), Verdict, "return True or False, one of those for each criterion, or a bidarena.Verdict"
)
ROLES = {role.name: role for role in (MEDIATOR, WORK, REFEREE)}
