"""Playing one episode between named policies."""

from pathlib import Path
from typing import Any

from bidarena.envs.batch import BatchMarket, check_seed
from bidarena.envs.ledger.game import play_episode
from bidarena.envs.ledger.story import Story, Storyteller
from bidarena.envs.lineup import Lineup
from bidarena.envs.scenario import ScenarioLike
from bidarena.policies.lookup import PolicyLike, make_policies
from bidarena.scoring.errors import InputError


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
    play_episode(lineup, check_seed(seed), teller.hear, ledger=ledger, resume=resume)
    return teller.story
