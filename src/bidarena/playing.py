"""Playing one episode between named policies."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

from bidarena.base.compiled import interpreted
from bidarena.base.errors import InputError
from bidarena.base.text import printable
from bidarena.envs.batch import BatchMarket
from bidarena.envs.ledger.game import play_episode
from bidarena.envs.ledger.replay import first_episode
from bidarena.envs.ledger.schema import Episode
from bidarena.envs.ledger.story import Story, StoryBuilder
from bidarena.envs.lineup import Lineup, Policy, check_fit
from bidarena.envs.scenario import Scenario, ScenarioLike, as_stored, make_scenario
from bidarena.envs.seeds import check_seed
from bidarena.evaluation.running.run_policies import renamed
from bidarena.policies.functions.generators import kept_generators, seed_generators
from bidarena.policies.llm.options import same_name
from bidarena.policies.lookup import STANDARD, PolicyLike, as_begun, make_policies
from bidarena.policies.older_hashes import had_hash
from bidarena.policies.trained_in import choose_scenario

SMALL_GAME = 500  # seats × steps that plain Python plays in less time than compiled code takes to load


def play(
    scenario: ScenarioLike | None = None,
    policies: PolicyLike = STANDARD,
    *,
    seed: int | str = 0,
    ledger: str | Path | None = None,
    resume: bool = False,
    teller: StoryBuilder | None = None,
    **overrides: Any,
) -> Story:
    """Play an episode and return its story. The policies take the seats in turn, from any `own_seat`.

    Other keywords override fields. A `teller` of one's own hears of each task as it ends, and can keep a long episode
    out of memory.
    """
    if resume and ledger is None:
        raise InputError("there is no ledger to resume: name it by --ledger FILE")
    game, seated = make_scenario(choose_scenario(scenario, overrides, policies), **overrides), make_policies(policies)
    begun = first_episode(Path(ledger)) if resume and ledger else None
    if begun is not None:
        game = as_stored(game, begun.scenario)
        earlier = {id(each): as_begun(each, [source.fingerprint for source in begun.policies]) for each in seated}
        seated = [earlier[id(each)] for each in seated]
        _check_older_hashes(begun, seated, game)
    batch = BatchMarket(game, threads=1, autoreset=False)
    own = {id(policy): policy for policy in seated}
    for (key, policy), name in zip(own.items(), [each.name for each in begun.policies] if begun else (), strict=False):
        if name != policy.name and same_name(name, policy.name):
            own[key] = renamed(policy, name)
    check_fit(len(seated), game.bidders, "policies")
    seating = [[(seat - max(game.own_seat, 0)) % game.bidders % len(seated) for seat in range(game.bidders)]]
    lineup, teller = Lineup(batch, [own[id(each)] for each in seated], seating), teller or StoryBuilder()
    _plan_calls(lineup)
    seed = check_seed(seed, begun.seed if begun else None)
    with kept_generators(), interpreted(game.bidders * game.episode_steps <= SMALL_GAME):
        seed_generators(batch.stream, seed, 0)
        play_episode(lineup, seed, teller.add, ledger=ledger, resume=resume)
    return teller.story


def _check_older_hashes(begun: Episode, policies: list[Policy], scenario: Scenario) -> None:
    """In any later format, the ledger itself compares them."""
    stored = {each.name: each.fingerprint for each in begun.policies} if begun.format == 1 else {}
    for policy in policies:
        if policy.name in stored and not had_hash(policy, scenario, stored[policy.name]):
            raise InputError(
                f"policy {policy.name} has changed since the ledger began: restore it, or name another file"
            )


def _plan_calls(lineup: Lineup) -> None:
    """A policy that calls a model says what the episode may cost. A seat opens once a task, and answers each round."""
    scenario = lineup.batch.scenario
    for policy, seats in Counter(lineup.policies[index] for index in lineup.seating[0]).items():
        if hasattr(policy, "plan_calls"):
            print(printable(policy.plan_calls(seats * scenario.tasks * (1 + scenario.rounds))), file=sys.stderr)
    for hook in scenario.slow_hooks:
        print(printable(hook.plan_calls(scenario.most_calls(hook))), file=sys.stderr)
