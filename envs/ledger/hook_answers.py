"""A hook's answer as an event, and back. Like a bid, it is an input of the game, so the ledger alone can replay it."""

from typing import Any

from bidarena.envs.ledger.chain import Line
from bidarena.envs.ledger.replay import MAKES_NO_SENSE, senseless
from bidarena.envs.ledger.schema import EVENTS, Event
from bidarena.envs.roles.exchanges import MEDIATOR, REFEREE, WORK, Role

_KINDS = {MEDIATOR: "mediation", WORK: "work", REFEREE: "check"}
_MONEY = ("price", "cost")


def answer_event(role: Role, request: Any, answer: Any) -> Event:
    given = answer._asdict()
    given |= {name: round(given[name] * 100) for name in _MONEY if given.get(name) is not None}
    given |= {name: list(value) for name, value in given.items() if isinstance(value, tuple)}
    return EVENTS[_KINDS[role]].fields.build(request, **given)


def read_answer(line: Line, role: Role, request: Any) -> Any:
    event, kind = line.event(), _KINDS[role]
    if event["type"] != kind:
        raise line.error(f"a {kind} line for seat {request.seat} is due here")
    try:
        given = {name: event[name] for name in role.answer._fields if name in event}
        given |= {name: given[name] / 100 for name in _MONEY if name in given}
        return role.checked(role.answer(**given), request)
    except MAKES_NO_SENSE as error:
        raise senseless(line, error) from None
