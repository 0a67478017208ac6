"""Building each interface from names. Other keywords override the scenario's fields."""

import importlib.util
from typing import TYPE_CHECKING, Any

from gymnasium.vector import AutoresetMode

from bidarena.base.errors import InputError, MissingExtraError, require_extra
from bidarena.envs.adapters.learner_seats import LearnerSeats
from bidarena.envs.adapters.one_seat import OneSeatMarket, VectorMarket
from bidarena.envs.adapters.options import Options
from bidarena.envs.adapters.parallel import AECMarket, ParallelMarket
from bidarena.envs.batch import BatchMarket
from bidarena.envs.scenario import Scenario, ScenarioLike, make_scenario
from bidarena.policies.lookup import STANDARD, PolicyLike, make_policies

if TYPE_CHECKING:
    from bidarena.envs.adapters.torchrl_env import TorchRLMarket
    from bidarena.training.vec_env import MarketVecEnv


def parallel_env(
    scenario: ScenarioLike = "market", *, render_mode: str | None = None, infos: bool = False, **overrides: Any
) -> ParallelMarket:
    """The game as a PettingZoo Parallel environment, with agents `bidder_0`, `bidder_1`, ..."""
    return ParallelMarket(make_scenario(scenario, **overrides), render_mode, infos)


def env(
    scenario: ScenarioLike = "market", *, render_mode: str | None = None, infos: bool = False, **overrides: Any
) -> AECMarket:
    """The same game as a PettingZoo AEC environment."""
    return AECMarket(parallel_env(scenario, render_mode=render_mode, infos=infos, **overrides))


def one_seat_env(
    scenario: ScenarioLike = "market",
    *,
    opponents: PolicyLike = STANDARD,
    seat: int | None = None,
    render_mode: str | None = None,
    **overrides: Any,
) -> OneSeatMarket:
    """What `gymnasium.make` builds."""
    game, options = _game_and_options(scenario, overrides)
    return OneSeatMarket(game, make_policies(opponents), seat, render_mode, **options)


def vector_env(
    scenario: ScenarioLike = "market",
    *,
    num_envs: int = 1,
    opponents: PolicyLike = STANDARD,
    seat: int | None = None,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    render_mode: str | None = None,
    **overrides: Any,
) -> VectorMarket:
    """What `gymnasium.make_vec` builds."""
    if render_mode is not None:
        raise InputError("the batched vector env does not render: pass vectorization_mode='sync' to make_vec")
    game, options = _game_and_options(scenario, overrides)
    return VectorMarket(game, num_envs, make_policies(opponents), seat, autoreset_mode, **options)


def _game_and_options(scenario: ScenarioLike, keywords: dict[str, Any]) -> tuple[Scenario, dict[str, Any]]:
    options = {name: value for name, value in keywords.items() if name in Options.model_fields}
    if "reward" in keywords:  # a reward that the caller names is the one paid
        options["expected_reward"] = False
    return make_scenario(scenario, **{name: value for name, value in keywords.items() if name not in options}), options


def sb3_vec_env(
    scenario: ScenarioLike = "market", markets: int = 256, *, opponents: PolicyLike = STANDARD, **overrides: Any
) -> "MarketVecEnv":
    """A Stable-Baselines3 `VecEnv` with one learner in each market or, with `opponents=None`, one in every seat."""
    require_extra("train", "stable_baselines3")
    from bidarena.training.vec_env import MarketVecEnv

    return MarketVecEnv(_learner_seats(scenario, markets, opponents, "train", overrides))


def torchrl_env(scenario: ScenarioLike = "market", markets: int = 256, **overrides: Any) -> "TorchRLMarket":
    """A batched multi-agent TorchRL environment, with a learner in every seat of each market."""
    if importlib.util.find_spec("torchrl") is None:
        raise MissingExtraError("torchrl is not installed: run pip install torchrl")
    from bidarena.envs.adapters.torchrl_env import TorchRLMarket

    return TorchRLMarket(_learner_seats(scenario, markets, None, "play", overrides))


def _learner_seats(
    scenario: ScenarioLike, markets: int, opponents: PolicyLike, stream: str, keywords: dict[str, Any]
) -> LearnerSeats:
    game, given = _game_and_options(scenario, keywords)
    options = Options.parse(given)
    batch = BatchMarket(options.rewarding(game), markets, autoreset=False, stream=stream)
    return LearnerSeats(batch, None if opponents is None else make_policies(opponents), options=options)
