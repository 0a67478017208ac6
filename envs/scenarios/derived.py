"""A scenario: its fields, checked against each other, and what follows from them."""

import functools
from typing import Any, NamedTuple, Self

from pydantic import model_validator

from bidarena.base.errors import InputError
from bidarena.base.inputs import first_repeat
from bidarena.envs.engine.state import MAX_CRITERIA, MAX_SLOTS
from bidarena.envs.roles.exchanges import MEDIATOR, ROLES
from bidarena.envs.roles.hook import Hook, stored_name
from bidarena.envs.scenarios.fields import SKILLS, Fields
from bidarena.envs.scenarios.listings import ListedTask
from bidarena.envs.scenarios.outcomes import MAX_DAYS, NEVER_BUSY
from bidarena.scoring.entry import AGORA
from bidarena.scoring.scorer import Scorer

MAX_CENTS = 2**63 - 1  # that one account can hold
MOST_NOISE = 2  # no draw around one doubles its value
MOST_FORFEIT = 7  # budgets, at a rate of 1 and the highest claim


class Applies(NamedTuple):
    """Which parts of the game can change a result in a scenario."""

    failure: bool
    eta: bool
    confidence: bool
    effort: bool
    record: bool
    teams: bool


class Scenario(Fields):
    """The rules of a market, as checked fields. `make_scenario` builds one.

    Money is in budgets of the task at hand unless it says dollars. U is a uniform draw.
    """

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.outcomes:
            self._check_outcomes()
        for name, value in self:
            if (
                name not in ("profiles", "task_list", "cost_distribution")
                and isinstance(value, tuple)
                and value[0] > value[1]
            ):
                raise InputError(f"{name} = {list(value)}: give the low end first")
        if self.payment == "second_score" and not self.weighted_scorer.slopes.price:
            raise InputError("payment second_score needs a scorer that weighs price: raise weights.price above 0")
        if self.bond_rate and self.max_confidence > 0.999:
            raise InputError("max_confidence = 1 would forfeit an infinite bond: lower it, or set bond = 0")
        if self.bond_rate > 1000:
            raise InputError("the scorer values confidence at over 1,000 budgets: raise weights.price, or set bond = 0")
        for name in ("min_bids", "default_bidder", "own_seat"):
            if getattr(self, name) > self.bidders - (name != "min_bids"):
                raise InputError(f"{name} = {getattr(self, name)} does not fit {self.bidders} bidders: lower it")
        if self.signal_noise and not self.common_cost[1]:
            raise InputError("signal_noise has no effect without a common_cost: set that too, or drop signal_noise")
        if self.risk_aversion and self.reward != "profit":
            raise InputError(f"risk_aversion applies to real profit, and reward is {self.reward}: drop one of them")
        if self.work == "simulated" and stored_name(self.referee).startswith("llm:"):
            raise InputError("a model can only referee a real deliverable: set work too")
        if (self.real_work or self.outcomes) and self.reward == "expected_profit":
            real = "outcomes" if self.outcomes else "work or referee"
            raise InputError(f"reward expected_profit knows only simulated deliveries: use profit with {real}")
        if self.parts[1] > self.kinds:
            raise InputError(f"parts = {list(self.parts)} needs as many kinds: raise kinds from {self.kinds}")
        if not self.episodes_that_fit:
            raise InputError("an episode's money could overflow its accounts: lower budget, tasks, late_fee or bond")
        self._check_listings()
        return self

    def _check_outcomes(self) -> None:
        for name, value in (self.outcomes.fixed | {"work": "simulated", "referee": "simulated"}).items():
            if getattr(self, name) != value:
                raise InputError(f"{name} cannot be set beside outcomes, whose recorded runs decide that: drop {name}")
        if self.tasks > (most := len(self.listed_tasks)):
            raise InputError(f"tasks = {self.tasks:,}, but outcomes has {most:,} and none is played twice: lower it")
        if self.base in SKILLS:
            raise InputError(f"{self.base} tests a skill on simulated work: drop outcomes, or start from market")

    def _check_listings(self) -> None:
        if (name := first_repeat(self.bidder_names)) is not None:
            raise InputError(f"duplicate bidder {name!r}: give each profile its own name")
        for index, profile in enumerate(self.profiles):
            if profile.skill is not None and len(profile.skill) not in (1, self.kinds):
                raise InputError(f"profiles[{index}].skill: give one number, or {self.kinds} for as many kinds")
        for index, task in enumerate(self.task_list):
            if (task.kind or 0) >= self.kinds or (task.parts or 1) > self.kinds:
                raise InputError(f"task_list[{index}] needs more kinds than {self.kinds}: raise kinds")
            if task.acceptance_criteria and task.criteria not in (None, len(task.acceptance_criteria)):
                raise InputError(f"task_list[{index}].criteria is not the number of its acceptance_criteria: drop it")

    @property
    def weighted_scorer(self) -> Scorer:
        return _weighted(self.scorer, self.weights)

    @property
    def bond_rate(self) -> float:
        """What a unit of claimed confidence buys in price, in budgets."""
        slopes = self.weighted_scorer.slopes
        return self.bond * self.trust * max(slopes.confidence, 0) / -slopes.price if slopes.price else 0.0

    @property
    def mean_budget(self) -> float:
        """Dollars. Rewards and reported profits are in this unit."""
        played = self.task_list[: self.tasks]
        return sum(task.budget or self.budget for task in played) / len(played) if played else self.budget

    @property
    def misjudged(self) -> bool:
        """Whether a bidder's estimates of itself can differ from the truth."""
        return bool(self.signal_noise or self.cost_bias or self.skill_bias or self.outcomes)

    @property
    def can_be_busy(self) -> bool:
        return self.tasks > 1 and not (self.outcomes and self.task_interval == NEVER_BUSY)

    @property
    def redo_share(self) -> float:
        """The share of failed deliveries that bidders expect to be redone."""
        return self.outcomes.grid.redo_share if self.outcomes else 1.0

    @property
    def hooks(self) -> list[Hook]:
        return [taker for role in ROLES if isinstance(taker := getattr(self, role), Hook)]

    @property
    def real_work(self) -> bool:
        """Whether a hook decides how deliveries turn out."""
        return isinstance(self.work, Hook) or isinstance(self.referee, Hook)

    @property
    def user_code(self) -> list[Any]:
        """The functions that a stored result depends on. A slow hook's answers are stored in its place."""
        return list(filter(None, [self.scorer.function, *(hook.function for hook in self.hooks if not hook.slow)]))

    @property
    def slow_hooks(self) -> list[Hook]:
        return [hook for hook in self.hooks if hook.slow]

    def most_calls(self, hook: Hook) -> int:
        """In an episode. A task's winner and its runner-up may each need a redo."""
        return self.tasks * (self.bidders * self.rounds if hook.role == MEDIATOR else 2 + 2 * self.reassign)

    def check_simulated(self, purpose: str) -> None:
        for hook in self.slow_hooks:
            raise InputError(
                f"{purpose} would call {hook} millions of times: record its runs and play them with outcomes=FILE.csv,"
                " or give a quick function marked by bidarena.batched"
            )

    @property
    def has_expected_profit(self) -> bool:
        """Whether `expected_profit` has the mean that `profit` has, and so can stand in for it with less noise."""
        return not (self.risk_aversion or self.real_work or self.outcomes)

    @property
    def shows_rivals(self) -> bool:
        return self.disclosure in ("winner", "bids")

    @property
    def shows_last_task(self) -> bool:
        return self.hindsight or self.misjudged or self.shows_rivals

    def seat_turns(self, episodes: Any) -> Any:
        """For `rotate_seats`: the policy's seat in each episode, plus the bidders for each lap of the table."""
        return episodes if self.own_seat < 0 else episodes * self.bidders + self.own_seat

    @property
    def has_teams(self) -> bool:
        return self.parts[1] > 1 or any((task.parts or 1) > 1 for task in self.task_list)

    @property
    def applies(self) -> Applies:
        slopes = self.weighted_scorer.slopes
        unknown_scorer = self.scorer.function is not None  # its slopes at one bid do not show all that it reads
        failure = bool(self.failure_base + self.failure_per_difficulty or self.outcomes)
        reads_confidence = bool(unknown_scorer or (slopes.confidence and not self.verified_effort))
        return Applies(
            failure=failure,
            eta=bool(unknown_scorer or slopes.eta or self.late_fee or self.flag_tasks or self.mediator == "taskbounty"),
            confidence=bool(reads_confidence and self.trust) or self.routing == "auto",
            effort=bool(self.effort_cost or self.verified_effort or (failure and self.effort_effect)),
            record=reads_confidence or bool(slopes.portfolio or slopes.risk_flags) or self.scorer.formula == AGORA,
            teams=self.has_teams,
        )

    @property
    def steps_per_task(self) -> int:
        return (self.routing == "auto") + 1 + self.rounds

    @property
    def episode_steps(self) -> int:
        return self.tasks * self.steps_per_task

    @property
    def episodes_that_fit(self) -> int:
        """How many episodes one account can add up, whatever the bids and the luck."""
        tasks, profiles = self.listed_tasks, self.profiles
        budget = max([self.budget * MOST_NOISE, *(task.budget or 0 for task in tasks)])

        days = MAX_DAYS if self.outcomes else self.days[1]
        days = max([days, *(task.days or 0 for task in tasks), *(each.days or 0 for each in profiles)])
        days = days * max([MOST_NOISE, *(each.pace or 0 for each in profiles)]) + self.criterion_days * MAX_CRITERIA
        days *= (
            (1 + self.load_slowdown * MAX_SLOTS) * (1 + max(self.handover_delay, self.parallel_overhead)) * MOST_NOISE
        )

        level = max([self.cost_base + self.cost_per_skill + self.cost_spread, *self.cost_distribution])
        level = max([level, *(cost for each in profiles for cost in each.cost_distribution or ())])
        cost = (level * (1 + self.kind_spread) + self.common_cost[1] + self.partner_rate[1]) * budget
        cost += max([0, *(each.cost or 0 for each in profiles), *self.outcomes.cost_usd])
        cost += self.criterion_cost * MAX_CRITERIA
        cost *= (1 + self.effort_cost) * (1 + self.redo_cost) * MOST_NOISE**2

        job = cost + budget * (self.reserve + self.late_fee * days + self.bond_rate * MOST_FORFEIT)
        job += budget * (self.failure_cost + (self.day_cost * (1 + self.redo_cost) + self.late_cost) * days)
        task = 2 * job + budget * (
            self.client_value + (self.ask_cost + self.bid_cost) * self.bidders
        )  # with the runner-up
        return int(MAX_CENTS // (100 * task * self.tasks))

    @property
    def bidder_names(self) -> list[str]:
        if self.outcomes:
            return list(self.outcomes.grid.bidders)
        names = [profile.name for profile in self.profiles] + [None] * self.bidders
        return [names[seat] or f"bidder_{seat}" for seat in range(self.bidders)]

    @property
    def listed_tasks(self) -> tuple[ListedTask, ...]:
        return self.outcomes.listed_tasks if self.outcomes else self.task_list

    def listed_task(self, place: int) -> ListedTask | None:
        """`place` is a view's `listed`."""
        return listed[place % len(listed)] if (listed := self.listed_tasks) else None

    def to_dict(self) -> dict[str, Any]:
        """Every field, as JSON values that `make_scenario` takes back. A user's code appears by its name alone."""
        return self.model_dump(mode="json", exclude_none=True)


_weighted = functools.lru_cache(maxsize=256)(Scorer.weighted)
