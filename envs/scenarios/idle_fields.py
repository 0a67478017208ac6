"""Settings that a game would ignore or round away. They are refused, since a result would seem to be about them."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

from bidarena.base.errors import InputError
from bidarena.envs.scenarios.derived import Scenario

# Fields that are only drawn from, and the keys of a listing that take the draw's place
_BY_PROFILES = {
    "skill skill_spread": ["skill"],
    "cost_base cost_per_skill cost_spread cost_distribution": ["cost", "cost_distribution"],
    "fresh_costs": ["cost"],
    "pace_spread": ["pace", "days"],
    "slots": ["slots"],
    "portfolio": ["portfolio"],
}
_BY_TASKS = {
    "budget_spread": ["budget"],
    "criteria": ["criteria", "acceptance_criteria"],
    "difficulty": ["difficulty"],
    "days": ["days"],
    "deadline": ["deadline_days"],
    "parts": ["parts"],
    "high_risk": ["high_risk"],
}
_SIMULATED = ("skill", "cost_base", "cost_per_skill", "failure_base", "failure_per_skill", "failure_per_difficulty")
# The game's finest step, in parts of a unit
_STEPS = {"task_interval": 10, "max_confidence": 1000, "deadline_days": 10}

# Fields that wait for a mechanism to be switched on: whether it is, and how to switch it on
_MECHANISMS: dict[str, tuple[Callable[[Scenario], Any], str]] = {
    "samples": (lambda s: s.award == "monte_carlo", "award=monte_carlo"),
    "default_bidder": (lambda s: s.fallback == "default", "fallback=default"),
    "mediator talk max_concession anchor_cut": (lambda s: s.rounds, "rounds above 0"),
    "posted_price": (lambda s: s.routing != "auction" or s.fallback != "none", "routing=auto"),
    "partner_skill partner_rate partner_slots handover_gain handover_delay parallel_overhead": (
        lambda s: s.has_teams,
        "parts above 1",
    ),
}


def check_effect(scenario: Scenario, base: Scenario, named: Collection[str], source: str) -> None:
    """Refuse the first of the `named` fields that differs from `base` to no effect."""
    for name in named:
        changed = getattr(scenario, name) != getattr(base, name)
        if changed and (reason := why_idle(scenario, name, base)):
            raise InputError(f"{source}: {reason}" if source else reason)


def why_idle(scenario: Scenario, name: str, base: Scenario | None = None) -> str:
    """Why the game would not play `name` as it is set, with the remedy; empty if it would."""
    return next(_reasons(scenario, name, base), "")


def _reasons(s: Scenario, name: str, base: Scenario | None) -> Iterator[str]:
    if s.outcomes and (name in _SIMULATED or (name == "deadline" and s.outcomes.deadline_days)):
        yield f"{name} has no effect beside outcomes, whose recorded runs decide that: drop {name}"
    if s.outcomes and name == "slots" and not s.can_be_busy:
        yield "slots has no effect, since with outcomes nobody is busy: set task_interval too, or drop slots"
    profiles = s.profiles[: s.bidders] if len(s.profiles) >= s.bidders else ()
    for what, listing, table in (("bidder's profile", profiles, _BY_PROFILES), ("listed task", s.task_list, _BY_TASKS)):
        keys = next((keys for names, keys in table.items() if name in names.split()), [])
        no_spread = name.endswith("_spread") and not getattr(s, name)  # which is what the listing plays
        if keys and _all_fix(listing, keys) and not no_spread:
            yield f"{name} has no effect, since every {what} sets its own {keys[0]}: change those, or drop {name}"
    if name == "days" and _all_fix(profiles, ["days"]) and _all_fix(s.task_list, ["deadline_days"]):
        yield "days has no effect, since every bidder's profile sets its own days: change those, or drop days"
    if name in ("cost_base", "cost_per_skill", "cost_spread") and s.cost_distribution and getattr(s, name):
        yield f"{name} has no effect beside a cost_distribution: keep one"
    if name == "trust" and s.verified_effort and s.trust < 1:
        yield "trust has no effect beside verified_effort: keep one"
    if name == "weights":
        own = [weight for weight, _ in s.scorer.weights]
        for weight, value in s.weights:
            if value is not None and weight not in own and not (base and value == getattr(base.weights, weight)):
                has = f"has only {', '.join(own)}" if own else "has no weights"
                yield f"weights.{weight} has no effect, since the {s.scorer.name} scorer {has}: drop it"
    if name == "profiles":
        for index, profile in enumerate(s.profiles):
            if profile.days is not None and profile.pace is not None:
                yield f"profiles[{index}].pace has no effect beside its days: keep one"
            if profile.cost is not None and profile.cost_distribution:
                yield f"profiles[{index}].cost_distribution has no effect beside its cost: keep one"
    if name == "task_list":
        for index, task in enumerate(s.task_list):
            yield from _rounded(f"task_list[{index}].deadline_days", task.deadline_days or 0)
    if name in _STEPS:
        yield from _rounded(name, getattr(s, name))
    if name in ("reserve", "max_concession", "bid_cost") and 0 < getattr(s, name) * s.mean_budget < 0.01:
        yield f"{name} = {getattr(s, name):g} is under a cent, and would be played as 0: raise it, or the budget"


def _all_fix(listing: tuple[Any, ...], keys: list[str]) -> bool:
    return bool(listing) and all(any(getattr(each, key) not in (None, ()) for key in keys) for each in listing)


def _rounded(name: str, value: float) -> Iterator[str]:
    steps = _STEPS[name.rpartition(".")[2]]
    if abs(value * steps - round(value * steps)) > 1e-6:
        yield f"{name} = {value:g} would be rounded: give a multiple of {1 / steps:g}"


def check_varied(names: Collection[str], scenarios: Collection[Scenario]) -> None:
    """Refuse to compare values of a field whose mechanism is off in all of `scenarios`."""
    if "outcomes" in names:
        raise InputError("outcomes cannot be varied, since each table has bidders of its own: make a run for each")
    for fields, (on, remedy) in _MECHANISMS.items():
        if (idle := [name for name in fields.split() if name in names]) and not any(map(on, scenarios)):
            raise InputError(f"{idle[0]} has no effect without {remedy}: set that too, or vary another field")
