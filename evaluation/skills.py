"""A score for each skill: where a policy's profit lies between the floor's, at 0, and the reference's, at 1."""

import inspect
import itertools
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from bidarena.base.errors import InputError, unknown
from bidarena.base.inputs import spelling, whole_number
from bidarena.base.text import printable
from bidarena.envs.scenario import make_scenario
from bidarena.envs.scenarios.fields import SKILLS
from bidarena.envs.seeds import Seed
from bidarena.evaluation.gap_shares import GapShare, mean_share
from bidarena.evaluation.outcome import Outcome
from bidarena.evaluation.result_types import Interval, Scale, SkillsLine, SkillsResult
from bidarena.evaluation.running.opponents import Entrant
from bidarena.evaluation.running.run import MAX_EPISODES, Match, Run
from bidarena.evaluation.running.run_policies import Groups
from bidarena.evaluation.statistics import interval
from bidarena.policies.lookup import BUILT_IN, STANDARD, PolicyLike
from bidarena.policies.scripted.catalog import SKILL_ROLES
from bidarena.policies.skills.skill import Bound, skill_named

EXAMPLES = [BUILT_IN + name for name in ("champion", "expert", "zero")]  # scored if no policy is named
REMOTE_EPISODES = dict.fromkeys(SKILLS, 10) | {"shading": 40, "patience": 80, "winners_curse": 40, "self_knowledge": 20}
"""An LLM's default: about the fewest in which the reference clearly leads the floor, as an interval needs."""
CHARACTERS_A_TOKEN = 3.5


def skills(
    policies: PolicyLike = (),
    only: str | Sequence[str] | None = None,
    episodes: int | Mapping[str, int] | None = None,
    seed: Seed = 0,
    *,
    groups: Groups | None = None,
    workers: int = 1,
    out: str | Path | None = None,
    resume: bool = False,
    **options: Any,
) -> SkillsResult:
    """Score policies on the eight skills, or on `only` some. A policy without a skill scores 0, and its reference 1.

    Returns what `bidarena skills --json` prints. `episodes` is one number for all, or a number for each of some skills.
    By default a skill has enough of them for about ±0.05, or, with an LLM, the fewest that give an interval.
    """
    if changed := options.keys() - inspect.getfullargspec(Run).kwonlyargs:
        raise InputError(f"a skill's scenario is fixed, so {changed.pop()} cannot change: use evaluate for that")
    names = _chosen(only)
    run = Run("skills", names[0], workers=workers, out=out, resume=resume, **options)
    entrants = run.policies.entrants(policies or (() if groups else EXAMPLES), groups)
    ends = run.policies.entrants([BUILT_IN + role for role in SKILL_ROLES], role="baselines")
    opponents, counts = run.policies.opponents(STANDARD, 2), _episodes(names, episodes, run.remote)
    bound = Entrant(Bound.name, (Bound(),))
    matches = {
        name: [
            Match(entrant, opponents, make_scenario(name), name, counts[name])
            for entrant in [*ends, *entrants, *[bound] * (skill_named(name).bound is not None)]
        ]
        for name in names
    }
    _announce_tokens(list(run.policies.by_name.values()), counts)
    with run.playing([*itertools.chain(*matches.values())], max(counts.values()), seed, "evaluation"):
        played = [_Played(name, counts[name], run.play(each)) for name, each in matches.items()]
        findings = {
            "scenario": ",".join(names),
            "skills": {each.name: each.scale(bound) for each in played},
            "policies": (lines := [_line(entrant, played) for entrant in entrants]),
            "differences": _differences(entrants, lines, played),
        }
        return cast(SkillsResult, run.finish(findings))


class _Played(NamedTuple):
    """One skill's outcomes, of which the floor's and the reference's are the first two."""

    name: str
    episodes: int
    outcomes: list[Outcome]

    def of(self, entrant: Entrant) -> Outcome:
        return next(outcome for outcome in self.outcomes if outcome.entrant == entrant)

    def lead(self, entrant: Entrant, other: Entrant | None = None) -> GapShare:
        """Over `other` or, by default, over the floor, which makes it a score."""
        floor, reference = self.outcomes[:2]
        first, second = self.of(entrant), self.of(other or floor.entrant)
        same_rows = first.checksums in (second.checksums, reference.checksums)
        origin = 0 if other is None else floor.profit  # so that a lead has an interval wherever both scores have one
        ends = floor.profit[0], reference.profit[0]
        return GapShare(first.profit - origin, second.profit - origin, *ends, self.episodes, same_rows)

    def scale(self, bound: Entrant) -> Scale:
        skill, (floor, reference) = skill_named(self.name), self.outcomes[:2]
        return {
            "question": skill.question,
            "version": skill.version,
            "episodes": self.episodes,
            "floor": interval(floor.profit),
            "reference": interval(reference.profit),
            "bound": interval(self.of(bound).profit) if skill.bound else None,
            "bound_score": _score(bound, [self]) if skill.bound else None,
        }


def _score(entrant: Entrant, played: Sequence[_Played]) -> Interval | None:
    found = mean_share([each.lead(entrant) for each in played])
    return None if found is None else {"mean": found["mean"], "low": found["low"], "high": found["high"]}


def _line(entrant: Entrant, played: Sequence[_Played]) -> SkillsLine:
    tallies = [each.of(entrant).describe()["tallies"] for each in played]
    return {
        "name": entrant.name,
        "members": [member.name for member in entrant.members],
        "score": _score(entrant, played),
        "skills": {
            each.name: {
                "score": _score(entrant, [each]),
                "profit": interval(each.of(entrant).profit),
                "floor": float(each.outcomes[0].profit.mean()),
                "reference": float(each.outcomes[1].profit.mean()),
            }
            for each in played
        },
        "tallies": {name: sum(each[name] for each in tallies) for name in tallies[0]},
    }


def _differences(entrants: Sequence[Entrant], lines: Sequence[SkillsLine], played: Sequence[_Played]) -> list[Any]:
    """Each policy's lead over the next. They are corrected for every pair, since the scores chose the order."""
    scores = {entrant: score["mean"] for entrant, line in zip(entrants, lines, strict=True) if (score := line["score"])}
    pairs = len(entrants) * (len(entrants) - 1) // 2
    return [
        {"first": first.name, "second": second.name}
        | dict(mean_share([each.lead(first, second) for each in played], pairs) or {})
        for first, second in itertools.pairwise(sorted(scores, key=lambda entrant: -scores[entrant]))
    ]


def _chosen(only: str | Sequence[str] | None) -> list[str]:
    """In their usual order, so that the same skills give the same digest."""
    given = only if isinstance(only, list | tuple) else [] if only is None else [only]
    names = [spelling(name.strip()) for each in given for name in str(each).split(",")]
    for name in names:
        if name not in SKILLS:
            raise unknown("skill", name, SKILLS)
    return [name for name in SKILLS if name in names or not names]


def _episodes(names: Sequence[str], given: int | Mapping[str, int] | None, remote: bool) -> dict[str, int]:
    counts = {name: REMOTE_EPISODES[name] if remote else skill_named(name).episodes for name in names}
    for name, count in (given if isinstance(given, Mapping) else dict.fromkeys(names, given)).items():
        if name not in counts:
            raise unknown("skill in episodes", name, names)
        counts[name] = counts[name] if count is None else whole_number("episodes", count, 1, MAX_EPISODES)
    return counts


def _announce_tokens(policies: Sequence[Any], counts: Mapping[str, int]) -> None:
    """A run announces its calls. Their length comes from an episode of each skill, with every task declined."""
    for policy in policies:
        if hasattr(policy, "plan_calls") and not policy.model.replay_only:
            from bidarena.policies.llm.text_market import TextMarket

            decisions, characters = 0, 0.0
            for name, episodes in counts.items():
                market, sizes = TextMarket(name, STANDARD, **policy.options.model_dump()), list[int]()
                prompts = market.reset(0)
                while prompts:
                    sizes += (sum(len(each["content"]) for each in market.messages(agent)) for agent in prompts)
                    prompts = market.step(dict.fromkeys(prompts, '{"note": "", "bid": null}'))[0]
                decisions += (steps := episodes * market.batch.episode_steps)
                characters += steps * sum(sizes) / max(len(sizes), 1)
            tokens = float(f"{characters / CHARACTERS_A_TOKEN:.2g}")
            line = f"{policy.name}: up to {decisions:,} decisions, whose prompts come to roughly {tokens:,.0f} tokens"
            print(printable(f"{line}; --only and --episodes change that"), file=sys.stderr)
