"""What a training run is asked to do, and each algorithm's recipe."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue

from bidarena.base.errors import InputError
from bidarena.base.inputs import Input, read_json, respell
from bidarena.base.stored import check_version
from bidarena.envs.scenarios.fields import SKILLS

RUN_FILE, FORMAT, FORMAT_VERSION = "run.json", "bidarena-run", 2

Mode = Literal["fixed", "self_play", "league"]
Algorithm = Literal["ppo", "a2c", "sac", "td3"]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, le=100)]
Size = Annotated[int, Field(ge=1, le=10_000_000)]
Layers = Annotated[tuple[Annotated[int, Field(ge=1, le=2048)], ...], Field(max_length=8)]


class Recipe(Input):
    """Fields from `learning_rate` on are Stable-Baselines3's own. None where the algorithm has no such thing."""

    net_arch: Layers = (64, 64)
    critic_arch: Layers | None = None  # PPO's and A2C's; older runs lack it, and use `net_arch`
    activation: Literal["relu", "tanh"] = "relu"
    optimizer: Literal["adam", "soap"] = "adam"
    envs: Annotated[int, Field(ge=1, le=65_536)] = 256  # learning seats at once, for episodes of 36 steps
    twins: Annotated[int, Field(ge=1, le=64)] | None = None  # markets that share each episode
    noise: Positive | None = None  # standard deviation of exploration at the start
    final_noise: Annotated[float, Field(ge=0, le=100)] | None = None  # and at the end; 0 lets it be learned
    expected_reward: bool = True  # learn from each award's expected profit, which has the same mean and less noise
    start_price: Annotated[float, Field(ge=-1, le=1)] | None = None  # the untrained policy's price action
    fixed_share: Annotated[float, Field(gt=0, le=1)] | None = None  # of a league's markets, for the fixed opponents
    warm_up: Share = 0.0  # the learning rate rises from zero over this share of the run
    final_rate: Share = 0.02  # the learning rate falls to this share of its start

    learning_rate: Positive = 3e-3
    gamma: Share = 1.0
    batch_size: Annotated[int, Field(ge=2, le=10_000_000)] | None = None
    n_epochs: Size | None = None
    gae_lambda: Share | None = None
    clip_range: Positive | None = None
    ent_coef: Share | None = None
    vf_coef: Positive | None = None
    max_grad_norm: Positive | None = None
    buffer_size: Size | None = None
    tau: Share | None = None
    gradient_steps: Size | None = None


OWN_FIELDS = tuple(Recipe.model_fields)[: list(Recipe.model_fields).index("learning_rate")]
_ON_POLICY = {
    "critic_arch": (32, 32),
    "twins": 4,
    "start_price": 0.0,
    "noise": 0.135,
    "final_noise": 0.05,
    "gae_lambda": 0.5,
}
_ON_POLICY |= {"ent_coef": 0.0, "vf_coef": 0.5, "max_grad_norm": 0.5}
_OFF_POLICY = {"envs": 64, "learning_rate": 1e-3, "gamma": 0.9, "batch_size": 256}
_OFF_POLICY |= {"buffer_size": 1_000_000, "tau": 0.02, "gradient_steps": 2}
RECIPES: dict[str, dict[str, Any]] = {
    "ppo": {**_ON_POLICY, "envs": 256, "batch_size": 1024, "n_epochs": 1, "clip_range": 0.2},
    "a2c": {**_ON_POLICY, "envs": 128},
    "sac": {**_OFF_POLICY, "ent_coef": 0.001},
    "td3": {**_OFF_POLICY, "noise": 0.15},
}
STEPS = {"ppo": 10_000_000, "a2c": 10_000_000, "sac": 300_000, "td3": 300_000}
STEPS_AFTER_IMITATION, STEPS_FROM_ZERO, STEPS_A_BIDDER = 6_000_000, 9_000_000, 6_000_000  # PPO's, outside a league
STEPS_IN_A_LEAGUE = 40_000_000  # PPO's
LONG_RUN = 8_000_000  # steps
# Noise shifts the best bid, so a policy that starts near it, or seeks an equilibrium, explores less.
AFTER_IMITATION = {"learning_rate": 1e-3, "noise": 0.05, "final_noise": 0.02, "gae_lambda": 0.85, "twins": 8}
AFTER_IMITATION |= {"envs": 512, "batch_size": 2048, "warm_up": 0.05}
LONG_FROM_ZERO = {"learning_rate": 4e-3, "noise": 0.3, "final_noise": 0, "gae_lambda": 0.7, "twins": 8}
LONG_FROM_ZERO |= {"envs": 512, "batch_size": 2048, "clip_range": 0.4}
FIXED_SHARE = 0.54  # more earns more against the fixed opponents, and leaves more to a best response
# A league's policy tells soft opponents from keen ones and answers each, which takes a wider network.
LEAGUE = {"net_arch": (128, 128), "critic_arch": (64, 64), "envs": 2048, "batch_size": 4096}
LEAGUE |= {"optimizer": "soap", "learning_rate": 2.5e-3, "noise": 0.08}
SELF_PLAY = {"critic_arch": (64, 64), "twins": 16, "final_noise": 0.025, "final_rate": 0}
# A bid that never wins has no gradient, so self-play in a single auction nears the equilibrium from below.
ONE_BID = {"net_arch": (32, 32), "critic_arch": (16,), "final_noise": 0.015, "start_price": -0.5, "warm_up": 0.05}


IN_A_SKILL = {"noise": 0.3, "final_noise": 0.03, "gae_lambda": 0.7, "twins": 8, "clip_range": 0.4}
ALL_SKILLS = {"net_arch": (96, 96), "critic_arch": (64, 64), "envs": 768, "noise": 0.2, "final_noise": 0.02}
# In these a bid changes no later task, but for what it teaches, so later rewards would mostly add noise.
UNLINKED_TASKS = ("shading", "winners_curse", "self_knowledge", "reading_rivals")
UNLINKED = {"gamma": 0.0, "noise": 0.12, "final_noise": 0.02}
STEPS_A_SKILL, STEPS_UNLINKED, STEPS_ALL_SKILLS = 4_000_000, 8_000_000, 16_000_000


def _one_bid(scenario: Mapping[str, Any]) -> bool:
    return scenario.get("tasks") == 1 and not scenario["rounds"]


def default_steps(algorithm: str, mode: str, imitates: bool, scenario: Mapping[str, Any], skills: bool = False) -> int:
    if algorithm != "ppo":
        return STEPS[algorithm]
    if mode == "league":
        return STEPS_IN_A_LEAGUE
    if mode == "self_play":  # a bidder with more rivals wins less often, and so learns less from a step
        return STEPS_A_BIDDER * min(scenario["bidders"], 5) if _one_bid(scenario) else STEPS[algorithm]
    if skills:
        return STEPS_ALL_SKILLS
    if scenario.get("base") in SKILLS:
        return STEPS_UNLINKED if scenario["base"] in UNLINKED_TASKS else STEPS_A_SKILL
    return STEPS_AFTER_IMITATION if imitates else STEPS_FROM_ZERO


def _from_zero(settings: "Settings") -> dict[str, Any]:
    """Near an equilibrium profit is flat, so a long run takes small steps that average out the noise.

    A short one needs more and larger steps, and more noise, to get there at all.
    """
    if settings.mode != "self_play" and settings.algorithm == "ppo" and settings.scenario.get("base") in SKILLS:
        if settings.skills:
            return IN_A_SKILL | ALL_SKILLS
        return IN_A_SKILL | (UNLINKED if settings.scenario["base"] in UNLINKED_TASKS else {})
    if settings.mode != "self_play":
        return LONG_FROM_ZERO if settings.algorithm == "ppo" and settings.steps >= LONG_RUN else {}
    if _one_bid(settings.scenario):
        haste = max(LONG_RUN / settings.steps, 1)
        batch, rate, noise = max(round(4096 / haste), 1024), 1e-3 * haste**0.5, 0.03 * haste**0.5
        recipe = SELF_PLAY | ONE_BID | {"batch_size": batch, "envs": batch // 8}
    else:
        haste = STEPS["ppo"] / settings.steps
        recipe, rate, noise = SELF_PLAY, 5e-4 * haste**0.75, 0.05 * max(haste, 1) ** 0.3
    tries_declining = _one_bid(settings.scenario) and settings.scenario.get("bid_cost")  # which lies far from its start
    noise = 0.4 if tries_declining else round(min(noise, 0.135), 3)
    return recipe | {"learning_rate": round(min(rate, 3e-3), 6), "noise": noise}


def make_recipe(
    settings: "Settings", imitates: bool, given: Mapping[str, Any], stored: Mapping[str, Any] | None = None
) -> Recipe:
    """A resumed run's `stored` hyperparameters take the place of the defaults, which a release may have changed."""
    algorithm = settings.algorithm
    defaults = dict(RECIPES[algorithm])
    if "twins" in defaults:
        changes = AFTER_IMITATION if imitates else _from_zero(settings)
        defaults |= {name: value for name, value in changes.items() if name != "batch_size" or name in defaults}
    if settings.mode == "league":
        defaults |= {"fixed_share": FIXED_SHARE, **(LEAGUE if algorithm == "ppo" and imitates else {})}
    recipe = Recipe.parse({**(stored or defaults), **respell(given)}, "hyperparameters")
    for name, value in recipe:
        if (
            name in respell(given)
            and Recipe.model_fields[name].default is None
            and (value is None) == (name in defaults)
        ):
            what = f"--mode {settings.mode}" if name == "fixed_share" else algorithm
            raise InputError(f"hyperparameters: {name} = {value} does not apply to {what}: drop it")
    return recipe


def read_run(file: Path) -> dict[str, Any]:
    stored = read_json(file)
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise InputError(f"{file} is not a {FORMAT}: name a folder that `bidarena train` wrote")
    check_version(file, stored.get("version"), FORMAT_VERSION)
    return stored


class Settings(Input):
    """All that decides a run's result, as `run.json` stores it. A run resumes only with the same."""

    scenario: dict[str, Any]
    mode: Mode
    algorithm: Algorithm
    seed: Annotated[int, Field(ge=0, lt=2**63)]
    steps: Annotated[int, Field(ge=1, le=10**12)]
    vary: dict[str, list[JsonValue]] = {}  # noqa: RUF012
    opponents: list[str] = []  # noqa: RUF012
    imitate: str | None = None
    memory: bool = False
    skills: bool = False  # trains on all of them; `scenario` is the first, which the curves show
    fingerprints: list[str] = []  # noqa: RUF012  of a user's scorer, the opponents and the teacher
    hyperparameters: dict[str, Any] = {}  # noqa: RUF012
