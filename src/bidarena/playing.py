"""Playing one episode between named policies."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

from bidarena.envs.batch import BatchMarket, check_seed
from bidarena.envs.ledger.game import play_episode
from bidarena.envs.ledger.story import Story, Storyteller
from bidarena.envs.lineup import Lineup
from bidarena.envs.scenario import ScenarioLike
from bidarena.policies.lookup import PolicyLike, make_policies
from bidarena.scoring.errors import InputError
from bidarena.scoring.text import printable


def play(
    scenario: ScenarioLike = "market",
    policies: PolicyLike = "standard",
    *,
    seed: int = 0,
    ledger: str | Path | None = None,
    resume: bool = False,
    teller: Storyteller | None = None,
    **overrides: Any,
) -> Story:
    """Play an episode and return its story. The policies take the seats in turn; other keywords override fields.

    A `teller` of one's own hears of each task as it ends, and can keep a long episode out of memory.
    """
    if resume and ledger is None:
        raise InputError("there is no ledger to resume: name it by --ledger FILE")
    batch = BatchMarket(scenario, threads=1, autoreset=False, **overrides)
    lineup, teller = Lineup(batch, make_policies(policies)), teller or Storyteller()
    _plan_calls(lineup)
    play_episode(lineup, check_seed(seed), teller.hear, ledger=ledger, resume=resume)
    return teller.story


def _plan_calls(lineup: Lineup) -> None:
    """A policy that calls a model says what the episode may cost. A seat opens once a task, and answers each round."""
    scenario = lineup.batch.scenario
    for policy, seats in Counter(lineup.policies[index] for index in lineup.seating[0]).items():
        if hasattr(policy, "plan_calls"):
            print(printable(policy.plan_calls(seats * scenario.tasks * (1 + scenario.rounds))), file=sys.stderr)
