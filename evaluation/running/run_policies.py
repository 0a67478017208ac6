"""The policies of one run, each under a name of its own."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from bidarena.base.errors import InputError
from bidarena.envs.lineup import Policy, check_fit
from bidarena.envs.scenario import Scenario
from bidarena.evaluation.running.opponents import Entrant, Opponents
from bidarena.evaluation.stored.manifest import Source
from bidarena.policies.functions.policy import for_one_run
from bidarena.policies.llm.options import same_name
from bidarena.policies.lookup import BUILT_IN, PolicyLike, as_begun, listed, make_policy, named, seed_folders
from bidarena.policies.scripted.catalog import BASELINES, EVAL_BASELINES, own_baselines

MAX_POLICIES = 200
Groups = Mapping[str, PolicyLike]
"""For each method, its training seeds."""


class RunPolicies:
    def __init__(self, scenario: Scenario, stored: Sequence[Source] = ()) -> None:
        """`stored` has the policies of a run that is resumed, whose names are kept."""
        self.scenario, self._stored = scenario, {source.name: source.hash for source in stored}
        self.by_name: dict[str, Policy] = {}
        self.for_manifest: dict[str, Any] = {}  # the names of its entrants, groups and opponents
        self._known: dict[Any, Policy] = {}

    def entrants(self, policies: PolicyLike, groups: Groups | None = None, role: str = "entrants") -> list[Entrant]:
        """One for each distinct policy, and one for each group or folder of seeds."""
        if not isinstance(groups, Mapping | None):
            raise InputError(f"groups = {groups!r:.60}: give a dict from each method's name to its policies")
        given = named(policies)
        if policies is BASELINES or policies is EVAL_BASELINES:  # a resumed run gains none that came after it
            usual = [name for name in policies if name in BASELINES or name in self._stored or not self._stored]
            given = [BUILT_IN + name for name in (*usual, *own_baselines(self.scenario))]
        groups = {**{str(each): each for each in given if seed_folders(each)}, **(groups or {})}
        singles = self._add([each for each in given if not seed_folders(each)])
        alone = [Entrant(policy.name, (policy,)) for policy in dict.fromkeys(singles)]
        self.for_manifest[role] = [entrant.name for entrant in alone]
        grouped = [Entrant(str(name), tuple(dict.fromkeys(self._add(each)))) for name, each in groups.items()]
        for name, members in grouped:
            if not name or not members:
                raise InputError(f"group {name!r} needs a name and a policy: write NAME=POLICY,POLICY")
            self.for_manifest.setdefault("groups", {})[name] = [member.name for member in members]
        if taken := self.for_manifest.get("groups", {}).keys() & set(self.for_manifest[role]):
            raise InputError(f"{taken.pop()!r} names both a group and a policy: rename the group")
        return alone + grouped

    def opponents(self, against: PolicyLike, bidders: int) -> Opponents:
        policies = self._add(against)
        check_fit(len(policies), bidders - 1, "opponents")
        self.for_manifest["against"] = [policy.name for policy in policies]
        return Opponents.of(policies)

    def _add(self, given: PolicyLike) -> list[Policy]:
        return [self._one(spec) for spec in listed(given)]

    def _one(self, spec: PolicyLike) -> Policy:
        if isinstance(spec, str) and spec in self._known:
            return self._known[spec]
        policy = for_one_run(as_begun(make_policy(spec), self._stored.values()))
        # Twins that a user made apart stay apart, so code is the same only if it is the same object.
        key = (policy.name, policy.fingerprint(self.scenario), id(getattr(policy, "code", None)))
        if key not in self._known:
            if len(self.by_name) == MAX_POLICIES:
                raise InputError(f"over {MAX_POLICIES} policies in one run: split it")
            older = [name for name in self._stored if name not in self.by_name and same_name(name, policy.name)]
            if older and policy.name not in older:
                policy = renamed(policy, older[0])
            if policy.name in self.by_name:
                namesakes = sum(name == policy.name or name.startswith(f"{policy.name}#") for name in self.by_name)
                policy = renamed(policy, f"{policy.name}#{namesakes + 1}")
            self._known[key] = self.by_name[policy.name] = policy
        if isinstance(spec, str):
            self._known[spec] = self._known[key]
        return self._known[key]


def renamed(policy: Policy, name: str) -> Policy:
    twin = copy.copy(policy)
    twin.name = name
    return twin
