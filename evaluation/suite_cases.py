"""What each version of the suite plays. A change to it, `suite_v2/`, `specialist` or the rules needs a new one."""

from pathlib import Path
from typing import Any, NamedTuple

from bidarena.base.inputs import read_json
from bidarena.envs.lineup import Policy
from bidarena.envs.scenario import Scenario, make_scenario
from bidarena.evaluation.running.run_policies import renamed
from bidarena.policies.lookup import BUILT_IN, make_policy

DATA = Path(__file__).with_name("suite_v2")  # benchmarks/suite_data.py made it
SCRIPTS_FILE, REPLIES_FILE = DATA / "scripts.json", DATA / "replies.json"
TUNED = "tuned_keen,tuned_expert,tuned_follower,tuned_sniper"


class Case(NamedTuple):
    summary: str  # results store it, and `verify` compares it
    against: str
    changes: dict[str, Any] = {}  # noqa: RUF012
    scenario: str = "market"

    def rules(self, market: Scenario | str = "market") -> Scenario:
        """`market` is the one that a stored run was played in."""
        return make_scenario(market if self.scenario == "market" else self.scenario, **self.changes)


def _shifted(against: str) -> dict[str, Case]:
    return {
        "crowded": Case("Ten bidders", against, {"bidders": 10}),
        "tight": Case("The client pays at most 60% of the budget", against, {"reserve": 0.6}),
        "price_first": Case("The scorer weighs price twice as much", against, {"weights.price": 1.8}),
        "speed_first": Case("The scorer weighs the ETA three times as much", against, {"weights.eta": 1.05}),
    }


_HELD_OUT = Case("Opponents that tuning and training never meet", "held_out")
CASES = {
    1: {"standard": Case("The standard field", "standard"), "held_out": _HELD_OUT, **_shifted("standard")},
    2: {
        "soft": Case("Scripts that leave wide margins", "standard"),
        "keen": Case("A script at its equilibrium", "tuned_keen"),
        "learned": Case("A network trained against the soft opponents", "specialist"),
        "held_out": _HELD_OUT,
        "uncertain": Case("Bidders must learn their own costs and their rivals", "standard", {}, "uncertain_market"),
        **_shifted(TUNED),
    },
}
BASELINES = {
    1: "random,truthful,markup,concession,follower,sniper,adaptive,overclaimer,equilibrium,freelancer,expert",
    2: "zero,tuned_expert,tuned_keen,specialist",
}
CHALLENGERS = f"{BASELINES[2]},reply_to_learned,reply_to_price_first"
"""Each takes a seat among a policy's copies, and the one that gains most shows what the policy concedes."""


def own_policies(names: str, case: str | None = None) -> list[Policy]:
    """As they play in `case`. Its replies and tuned scripts are the suite's own, which no release replaces."""
    return [_own_policy(name, case) for name in names.split(",")]


def _own_policy(name: str, case: str | None) -> Policy:
    if name.startswith("reply_to_"):
        return stored_policy(best_replies()[name.removeprefix("reply_to_")]["policy"], name)
    if not name.startswith("tuned_"):
        return make_policy(BUILT_IN + name)
    scripts, script = read_json(SCRIPTS_FILE), name.removeprefix("tuned_")
    if case in scripts:
        return stored_policy(scripts[case][script], f"{name}@{case}")
    return stored_policy(scripts["market"][script], name)


def stored_policy(spec: str, name: str) -> Policy:
    """A network's file in `DATA`, or a script with all its parameters."""
    return renamed(make_policy(DATA / spec if spec.endswith(".npz") else BUILT_IN + spec), name)


def best_replies() -> dict[str, Any]:
    """For each case of version 2: the `policy`, its `method`, and its `profit` in the standard episodes."""
    return dict(read_json(REPLIES_FILE))
