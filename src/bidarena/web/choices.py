"""What a request may choose: built-in policies, and the policies and narrators that were named at start-up."""

from collections.abc import Sequence

from bidarena.base.errors import InputError, unknown
from bidarena.base.inputs import first_repeat, spelling
from bidarena.envs.ledger.served.request import FieldError, TaskRequest
from bidarena.envs.lineup import Policy
from bidarena.envs.scenario import Scenario
from bidarena.envs.scenarios.fields import SKILLS
from bidarena.policies.llm.narrator import Narrator
from bidarena.policies.lookup import BUILT_IN, BUILT_IN_POLICIES, PolicyLike, make_policies, make_policy, parse_options
from bidarena.policies.scripted.catalog import SKILL_ROLES, ScriptPolicy
from bidarena.web.rewording import NarratorQueue

DEFAULT_POLICY = "standard"


class Choices:
    def __init__(self, scenario: Scenario, policies: PolicyLike, narrators: Sequence[Narrator]) -> None:
        self.bidders, own = scenario.bidder_names, make_policies(policies)
        left_out = ["llm", *(() if scenario.base in SKILLS else SKILL_ROLES)]
        self._built_in = {name: make_policy(BUILT_IN + name) for name in BUILT_IN_POLICIES if name not in left_out}
        self.policies = self._built_in | {policy.name: policy for policy in own}
        self.narrators = {narrator.model.label: NarratorQueue(narrator) for narrator in narrators}
        for names in ([policy.name for policy in own], [narrator.model.label for narrator in narrators]):
            if name := first_repeat(names):
                raise InputError(f"{name} is named twice: keep one")

    def seat(self, posted: TaskRequest) -> dict[str, Policy]:
        """The policy of each bidder that takes part."""
        chosen, policies = posted.bidders or dict.fromkeys(self.bidders, DEFAULT_POLICY), {}
        for bidder, name in chosen.items():
            try:
                if bidder not in self.bidders:
                    raise unknown("bidder", bidder, self.bidders)
                policies[bidder] = self._policy(name)
            except InputError as error:
                raise FieldError(("bidders", bidder), error) from None
        return policies

    def _policy(self, name: str) -> Policy:
        if name in self.policies:
            return self.policies[name]
        script, _, parameters = name.partition(":")
        if (policy := self._built_in.get(spelling(script))) is None:
            raise unknown("policy", name, self.policies)
        if not parameters:
            return policy
        if not isinstance(policy, ScriptPolicy):
            raise InputError(f"{policy.name} takes no parameters")
        return ScriptPolicy(policy.script, parse_options(parameters), name)

    def narrator(self, posted: TaskRequest) -> NarratorQueue | None:
        """None where templates narrate."""
        if not posted.use_llm or not (posted.model or self.narrators):
            return None
        if not self.narrators:
            raise FieldError(("model",), "this server has no model: name one at start-up by --narrator")
        if posted.model not in (None, *self.narrators):
            raise FieldError(("model",), unknown("model", posted.model, self.narrators))
        return self.narrators[posted.model or next(iter(self.narrators))]
