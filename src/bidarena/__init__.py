"""A market in which bidders compete for tasks by bidding and negotiating, then deliver and get paid.

The names in `__init__.pyi` load on first use, so that the command line starts quickly and no extra is imported unasked.
"""

import ast
import importlib
from pathlib import Path
from typing import Any

import gymnasium
import pettingzoo

from bidarena.envs import ENV_ID

__version__ = "0.1.0"

_STUB = ast.parse(Path(__file__).with_suffix(".pyi").read_bytes())
_HOMES = {name.name: str(line.module) for line in _STUB.body if isinstance(line, ast.ImportFrom) for name in line.names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bidarena' has no attribute {name!r}")
    globals()[name] = value = getattr(importlib.import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})


if hasattr(pettingzoo, "register"):  # since PettingZoo 1.27
    pettingzoo.register("parallel", ENV_ID, "bidarena.interfaces:parallel_env")
    pettingzoo.register("aec", ENV_ID, "bidarena.interfaces:env")
_MAKE, _MAKE_VEC = "bidarena.interfaces:one_seat_env", "bidarena.interfaces:vector_env"
_BARE: Any = {"order_enforce": False, "disable_env_checker": True}  # the env checks itself, and wrappers hide `view`
gymnasium.register(ENV_ID, _MAKE, vector_entry_point=_MAKE_VEC, **_BARE)
gymnasium.register(  # the same rules, so ledgers and results still record ENV_ID
    "bidarena/Market-v1",
    _MAKE,
    vector_entry_point=_MAKE_VEC,
    kwargs={
        "action_scale": (0.25, 0.25, 0.04, 0.8, 0.4),
        "observation_scale": 3.0,
        "reward_scale": 2.0,
        "expected_reward": True,
        "skip_idle": True,
        "seeded_seat": True,
    },
    **_BARE,
)
