"""An environment's game is fixed when it is made. The libraries' ways of changing it later are refused."""

from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np

from bidarena.base.errors import InputError
from bidarena.envs.batch import BatchMarket
from bidarena.envs.scenario import Scenario

SETTINGS = frozenset({"scenario", "opponents", "seat", *Scenario.model_fields})
_REMEDY = "an env's game is fixed, so make a new env with these settings as keywords, and give a seed as the seed"


def check_options(options: Any, *known: str) -> None:
    """PettingZoo's own tests reset with a key called `options`, which asks for nothing."""
    if options is None:
        return
    if not isinstance(options, Mapping) or options.keys() - {"options", *known} or options.get("options", 1) != 1:
        raise InputError(f"the reset options {options!r:.80} would have no effect: {_REMEDY}")


def check_all_reset(mask: Any, name: str) -> None:
    if not np.all(mask):
        raise InputError(f"{name} leaves some markets out: they run in lockstep, so reset them all")


def refuse_setting(name: str) -> NoReturn:
    raise InputError(f"setting {name!r:.60} would have no effect: {_REMEDY}")


class FixedGame:
    batch: BatchMarket

    @property
    def scenario(self) -> Scenario:
        return self.batch.scenario

    @scenario.setter
    def scenario(self, _: Scenario) -> None:
        refuse_setting("scenario")
