"""The record of a game: its events, the hash-chained file that holds them, and the story that they tell."""

from bidarena.envs.ledger.replay import read_stories
from bidarena.envs.ledger.verify import verify_ledger
from bidarena.envs.ledger.wrapper import LedgerWrapper

__all__ = ["LedgerWrapper", "read_stories", "verify_ledger"]
