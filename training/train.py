"""What `bidarena train` does."""

import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from bidarena.base.errors import InputError, require_extra
from bidarena.base.files import make_new_folder
from bidarena.base.inputs import first_repeat, read_json, read_toml, spelling, whole_number
from bidarena.envs.lineup import Policy, check_fit
from bidarena.envs.scenario import Scenario, ScenarioLike, as_stored, make_scenario, variants
from bidarena.envs.scenarios.fields import SKILLS
from bidarena.evaluation.result_types import TrainingResult
from bidarena.evaluation.running.run import MAX_WORKERS
from bidarena.evaluation.stored.manifest import hook_hashes
from bidarena.policies.lookup import BUILT_IN, STANDARD, PolicyLike, as_begun, make_policies, make_policy
from bidarena.policies.older_hashes import file_hashes, had_hash
from bidarena.policies.scripted.catalog import own_baselines
from bidarena.policies.skills.skill import skill_of
from bidarena.training.settings import RUN_FILE, Settings, default_steps, make_recipe, read_run
from bidarena.training.validation import Callback

MAX_VARIANTS = 32
Progress = Callable[[float, float], None]


def train(
    out: str | Path,
    scenario: ScenarioLike | None = None,
    *,
    mode: str = "fixed",
    algorithm: str = "ppo",
    steps: int | None = None,
    seed: int | Sequence[int] = 0,
    against: PolicyLike = STANDARD,
    imitate: PolicyLike = "auto",
    memory: bool | None = None,
    skills: bool = False,
    vary: Mapping[str, Sequence[Any]] | None = None,
    hyperparameters: Mapping[str, Any] | str | Path | None = None,
    device: str = "cpu",
    workers: int = 1,
    resume: bool = False,
    progress: Progress | None = None,
    callback: Callback | None = None,
    **overrides: Any,
) -> TrainingResult:
    """Train a bidder into the folder `out`, which then names the policy. Several seeds go to `out/seed_N`.

    `scenario` defaults to `market`, and `skills` trains on all the skills in its place. `imitate` is the policy that
    PPO or A2C first copies: by default `expert`, but none in self-play or a skill. `memory` is on by default where
    earlier tasks reveal something hidden. `vary` maps scenario fields to other values, each of which gets a share of
    the training. `workers` processes train seeds side by side, to the same weights. Returns `runs`, a list with what
    each `run.json` holds and its `out`.

    `resume` with more `steps` trains on from a finished run. `callback` is given a `Check` after each validation, and
    may return False to stop there.
    """
    if skills and (scenario is not None or overrides or vary or mode != "fixed" or against != STANDARD):
        raise InputError("--skills plays each skill as it is: drop --scenario, --set, --vary, --mode and --against")
    game = make_scenario(SKILLS[0] if skills else "market" if scenario is None else scenario, **overrides)
    seeds = list(seed) if isinstance(seed, Sequence) else [seed]
    if not seeds or first_repeat([str(each) for each in seeds]):
        raise InputError(f"seeds {seeds}: give at least one, and each once")
    workers = min(whole_number("workers", workers, 1, MAX_WORKERS), len(seeds))
    if callback is not None and not callable(callback):
        raise InputError(f"callback = {callback!r:.60}: give a function of one argument, which is called at each check")
    if callback is not None and workers > 1:
        raise InputError("a callback would run in the workers' processes, out of your sight: use one worker")
    folders = [Path(out) / f"seed_{each}" if len(seeds) > 1 else Path(out) for each in seeds]
    stored = _stored_settings(folders) if resume else None
    if stored:
        game = as_stored(game, stored.scenario)
    game.check_simulated("training")
    hashes = stored.fingerprints if stored else ()
    opponents = [as_begun(policy, hashes) for policy in make_policies(against)]
    asked: dict[str, Any] = {"scenario": game.to_dict(), "mode": mode, "algorithm": algorithm, "vary": vary or {}}
    asked["skills"] = skills
    first = Settings.parse({**asked, "seed": 0, "steps": 1 if steps is None else steps})
    games = list(map(make_scenario, SKILLS)) if skills else _variants(game, first.vary, strict=not stored)
    if memory is None:
        memory = stored.memory if stored else any(map(_needs_memory, games))
    asked["memory"] = memory
    check_fit(len(opponents), min(variant.bidders for variant in games) - 1, "opponents")
    teacher = _teacher(imitate, first, game, memory)
    teacher = teacher and as_begun(teacher, hashes)
    if steps is None:
        usual = default_steps(first.algorithm, first.mode, bool(teacher), first.scenario, skills)
        steps = stored.steps if stored else usual
        first = first.model_copy(update={"steps": steps})
    asked["steps"] = first.steps
    given = read_hyperparameters(hyperparameters)
    recipe = make_recipe(first, teacher is not None, given, stored.hyperparameters if stored else None)
    asked |= {"opponents": [policy.name for policy in opponents], "imitate": teacher.name if teacher else None}
    hashed = [*opponents, *filter(None, [teacher])]
    asked |= {"fingerprints": [game.scorer.version, *(policy.fingerprint(game) for policy in hashed)]}
    asked["fingerprints"] += hook_hashes([game]).values()
    asked |= {"hyperparameters": recipe.model_dump(mode="json", exclude_none=True, exclude_unset=bool(stored))}
    every = [Settings.parse({**asked, "seed": each}) for each in seeds]

    require_extra("train", "stable_baselines3", "tensorboard")
    from bidarena.training.loop import check_device, run
    from bidarena.training.run_folder import check_folder
    from bidarena.training.scaling import measure_scaling
    from bidarena.training.workers import pack, side_by_side

    check_device(device)
    measure_scaling(games, every[0].memory)  # refuses a scenario with nothing to learn, before any folder is made
    jobs = {
        folder: functools.partial(run, folder, settings, games, opponents, teacher, device, callback)
        for folder, settings in zip(folders, every, strict=True)
    }
    packed = {folder: pack(job) for folder, job in jobs.items() if workers > 1}
    if not (resume and any(folder.exists() for folder in folders)):
        make_new_folder(Path(out))
    for folder, settings in zip(folders, every, strict=True):
        check_folder(folder, settings, resume, functools.partial(_had_hashes, game, hashed))

    def report(earlier_seeds: int, done: int) -> None:
        if progress is not None:
            progress(earlier_seeds * first.steps + done, len(seeds) * first.steps)

    if packed:
        records = side_by_side(packed, workers, functools.partial(report, 0))
    else:
        records = [job(functools.partial(report, earlier)) for earlier, job in enumerate(jobs.values())]
    runs: list[Any] = [{"out": str(folder), **record} for folder, record in zip(folders, records, strict=True)]
    return {"runs": runs}


def _stored_settings(folders: Sequence[Path]) -> Settings | None:
    for folder in folders:
        if (file := folder / RUN_FILE).exists():
            return Settings.parse(read_run(file).get("settings"), str(file))
    return None


def read_hyperparameters(given: Mapping[str, Any] | str | Path | None) -> Mapping[str, Any]:
    if given is None or isinstance(given, Mapping):
        return given or {}
    table = read_json(given) if Path(given).suffix.lower() == ".json" else read_toml(given)
    if not isinstance(table, dict):
        raise InputError(f"{given} does not hold a table of hyperparameters: write keys and values")
    return table


def _variants(scenario: Scenario, vary: Mapping[str, Sequence[Any]], strict: bool) -> list[Scenario]:
    """The scenario, and one more for each value, changed in that field alone."""
    changes = [{field: value} for field, values in vary.items() for value in values]
    if len(changes) > MAX_VARIANTS:
        raise InputError(f"{len(changes)} variants are over the limit of {MAX_VARIANTS}: vary fewer values")
    varied = variants(scenario, changes, strict)
    for change, variant in zip(changes, varied, strict=True):
        if variant.episode_steps != scenario.episode_steps:
            raise InputError(f"varying {change} changes the length of an episode: train on it apart")
    return [scenario, *varied]


def _needs_memory(scenario: Scenario) -> bool:
    skill = skill_of(scenario)
    return skill.needs_memory if skill else scenario.tasks > 1 and scenario.shows_last_task


def _teacher(imitate: PolicyLike, settings: Settings, scenario: Scenario, memory: bool | None) -> Policy | None:
    can = settings.algorithm in ("ppo", "a2c")
    if imitate is None or (isinstance(imitate, str) and spelling(imitate) == "none"):
        return None
    if imitate == "auto":
        helps = settings.mode != "self_play" and settings.scenario["base"] not in SKILLS
        best = "learner" if "learner" in own_baselines(scenario) and memory is not False else "expert"
        return make_policy(BUILT_IN + best) if can and helps else None
    if not can:
        raise InputError(f"{settings.algorithm} cannot start by imitation: use ppo or a2c, or drop --imitate")
    return make_policy(imitate)


def _had_hashes(scenario: Scenario, policies: Sequence[Policy], stored: list[str]) -> bool:
    if len(stored) != 1 + len(policies):
        return False
    same_scorer = stored[0] in (scenario.scorer.version, *file_hashes(scenario.scorer.function))
    return same_scorer and all(map(had_hash, policies, itertools.repeat(scenario), stored[1:]))
