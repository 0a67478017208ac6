"""One training run: learn a stretch, validate, keep the best, write a checkpoint, and again."""

import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter

from bidarena.base.errors import InputError
from bidarena.envs.lineup import Policy
from bidarena.envs.scenario import Scenario
from bidarena.policies.learned.network import POLICY_FILE, load_network
from bidarena.training.imitation import imitate
from bidarena.training.learner import Learner, seed_generators
from bidarena.training.run_folder import RunFolder
from bidarena.training.settings import Settings
from bidarena.training.validation import Callback, Check, Validation, clearly_worse

STRETCHES, LEAGUE_STRETCHES = 16, 48  # a league adds a snapshot after each


def check_device(device: str) -> None:
    try:
        torch.zeros(1, device=device).cpu()
    except Exception as error:
        raise InputError(f"device {device!r} cannot be used ({str(error).splitlines()[0]:.80}): try cpu") from None


@contextlib.contextmanager
def _own_torch() -> Iterator[None]:
    """One thread, so that the weights do not depend on the number of cores; the caller's generators come back."""
    threads, state = torch.get_num_threads(), np.random.get_state()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        torch.set_num_threads(threads)
        np.random.set_state(state)


def run(
    path: Path,
    settings: Settings,
    variants: list[Scenario],
    opponents: list[Policy],
    teacher: Policy | None,
    device: str,
    callback: Callback | None,
    progress: Callable[[int], None],
) -> dict[str, Any]:
    with RunFolder(path, settings) as folder, _own_torch():
        if folder.record["finished"]:
            return folder.record
        began = time.monotonic()
        seed_generators(settings.seed, 0)
        learner = Learner(settings, variants, opponents, device)
        resumed = folder.restore(learner)

        def report() -> None:
            progress(learner.model.num_timesteps)

        began -= folder.record["curve"][-1]["seconds"] if resumed else 0
        with SummaryWriter(str(path / "tensorboard"), purge_step=learner.model.num_timesteps + resumed) as board:
            validation = Validation(variants[0], opponents, settings.steps, lambda _: report())
            checkpointer = _Checkpointer(folder, learner, validation, board, began, callback)
            going_on = True
            if not resumed:
                if teacher is not None:
                    imitate(learner.model.policy, teacher, opponents, variants, learner.scaling, settings.steps)
                going_on = checkpointer.check()
            elif folder.extended:  # a longer run validates on more episodes, so the policy to beat is measured again
                folder.high = torch.from_numpy(validation.measure(load_network(path / POLICY_FILE))[1])
            updates = -(-settings.steps // learner.stride)
            stretches = min(LEAGUE_STRETCHES if settings.mode == "league" else STRETCHES, -(-updates // 4))
            for stretch in range(1, stretches + 1):
                if (until := updates * stretch // stretches * learner.stride) > learner.model.num_timesteps:
                    if not going_on:
                        return folder.record
                    learner.learn(until, report)
                    going_on = checkpointer.check()
        folder.record["finished"] = True
        folder.write_record()
        return folder.record


class _Checkpointer:
    """Validates the learner, draws its curves and keeps its best policy."""

    def __init__(
        self,
        folder: RunFolder,
        learner: Learner,
        validation: Validation,
        board: SummaryWriter,
        began: float,
        callback: Callback | None,
    ) -> None:
        self.folder, self.learner, self.validation, self.board, self.began = folder, learner, validation, board, began
        self.callback = callback
        folder.record["baselines"] = validation.baselines

    def check(self) -> bool:
        """Returns whether the run is to go on."""
        learner, record, policy = self.learner, self.folder.record, self.learner.policy()
        if not all(np.isfinite(weight).all() for weight in policy.weights):
            raise InputError(f"training diverged; {self.folder.path} keeps the best policy before: lower learning_rate")
        measured, returns = self.validation.measure(policy)
        steps = learner.model.num_timesteps
        point = {"steps": steps, "seconds": round(time.monotonic() - self.began, 2), **measured}
        record["curve"].append(point)
        # Validation profit says little of an equilibrium or of other variants, so those runs keep the latest.
        high = self.folder.high.cpu().numpy() if len(self.folder.high) else returns
        if learner.settings.mode != "fixed" or len(learner.env.parts) > 1 or not clearly_worse(returns, high):
            record["best"] = point
            self.folder.keep(policy)
        self.folder.high = torch.from_numpy(max(high, returns, key=np.mean))
        for league in learner.leagues:
            league.add(policy)
        self.folder.save(learner)
        for name, value in measured.items():
            if value is not None:  # a small sample has no interval
                self.board.add_scalar(f"validation/{name}", value, steps)
        for name, value in learner.model.logger.name_to_value.items():
            self.board.add_scalar(name, value, steps)
        self.board.flush()
        answer = self.callback(Check(learner.settings.seed, dict(point), learner.policy())) if self.callback else None
        return answer is None or bool(answer)
