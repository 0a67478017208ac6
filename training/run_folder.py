"""A training run on disk: `run.json`, the chosen policy, a checkpoint and TensorBoard's curves."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from bidarena.base.errors import InputError
from bidarena.base.files import make_new_folder, write_atomically, write_json
from bidarena.base.stored import differences
from bidarena.envs.scenario import BEFORE
from bidarena.policies.learned.network import POLICY_FILE, NetworkPolicy, load_network
from bidarena.training.learner import Learner
from bidarena.training.settings import FORMAT, FORMAT_VERSION, RUN_FILE, Settings, read_run

CHECKPOINT_FILE = "checkpoint.pt"


def check_folder(path: Path, settings: Settings, resume: bool, had_hashes: Callable[[list[str]], bool]) -> None:
    """Make a new run's folder, or check that the one there holds this very run, or a shorter one.

    `had_hashes` tells whether a run of version 1, which hashed code another way, had this run's code.
    """
    if not (resume and (path / RUN_FILE).exists()):
        make_new_folder(path)
        return
    stored = read_run(path / RUN_FILE)
    then = Settings.parse(stored.get("settings"), str(path / RUN_FILE)).model_dump(mode="json")
    then["scenario"] = {**BEFORE, **then["scenario"]}
    if stored["version"] == 1 and had_hashes(then["fingerprints"]):
        then["fingerprints"] = settings.fingerprints
    then["steps"] = max(then["steps"], settings.steps)
    for place, old, new in differences(then, settings.model_dump(mode="json")):
        change = f"{place} = {old!r:.70}, not {new!r:.70}"
        raise InputError(f"{path} was started with {change}: repeat its options, or choose another --out")


class RunFolder:
    """Held by one process at a time. The checkpoint is the commit: what was written after it is written again."""

    def __init__(self, path: Path, settings: Settings) -> None:
        self.path, self._lock = path, FileLock(path / ".lock", timeout=0)
        header = {"format": FORMAT, "version": FORMAT_VERSION, "settings": settings.model_dump(mode="json")}
        self.record: dict[str, Any] = {**header, "baselines": {}, "curve": [], "best": None, "finished": False}
        self.steps, self.extended = settings.steps, False  # whether the checkpoint is of a shorter run
        self.high = torch.empty(0)  # the validation returns, by episode, of the check with the highest mean

    def __enter__(self) -> "RunFolder":
        try:
            self._lock.acquire()
        except Timeout:
            raise InputError(f"another process is training into {self.path}: wait for it, or stop it") from None
        if (self.path / RUN_FILE).exists():
            stored = read_run(self.path / RUN_FILE)
            self.record = (
                stored if stored.get("finished") and stored["settings"]["steps"] == self.steps else self.record
            )
        else:
            self.write_record()
        return self

    def __exit__(self, *_: Any) -> None:
        self._lock.release()

    def write_record(self) -> None:
        write_json(self.path / RUN_FILE, self.record)

    def keep(self, policy: NetworkPolicy) -> None:
        settings = self.record["settings"]
        made = {key: settings[key] for key in ("mode", "seed", "opponents", "imitate", "vary")}
        policy.about = {**policy.about, **made, "scenario": settings["scenario"]["name"]}
        policy.save(self.path / POLICY_FILE)

    def save(self, learner: Learner) -> None:
        """Tensors and plain values only, so that opening it runs no code."""
        state = {"record": self.record, "steps": learner.model.num_timesteps, "model": learner.model.get_parameters()}
        state["high"] = self.high
        snapshots = learner.leagues[0].snapshots if learner.leagues else []
        if snapshots:
            snapshots[-1].save(self._snapshot(len(snapshots) - 1))
        state |= {"snapshots": len(snapshots), "threats": [league.threats for league in learner.leagues]}
        buffer = io.BytesIO()
        torch.save(state, buffer)
        write_atomically(self.path / CHECKPOINT_FILE, buffer.getvalue())
        self.write_record()

    def restore(self, learner: Learner) -> bool:
        """Returns whether there was a checkpoint."""
        file = self.path / CHECKPOINT_FILE
        if not file.exists():
            if read_run(self.path / RUN_FILE).get("finished"):
                raise InputError(f"{file} is gone, so the run cannot go on: start another with --imitate {self.path}")
            return False
        try:
            state = torch.load(file, map_location=learner.model.device, weights_only=True)
            learner.model.set_parameters(state["model"])
            self.record, self.high, learner.model.num_timesteps = state["record"], state["high"], state["steps"]
        except Exception as error:
            raise InputError(f"{file} is not this run's checkpoint: {error!s:.200}") from None
        if self.record["version"] == 1 and learner.settings.scenario["reward"] in ("win", "score"):
            self.high = torch.empty(0)  # it held profits
        if (planned := self.record["settings"]["steps"]) < self.steps:
            earlier = [*self.record.get("earlier", []), {"steps": planned, "reached": state["steps"]}]
            self.record["settings"]["steps"], self.record["earlier"], self.extended = self.steps, earlier, True
            self.write_record()
        snapshots = [load_network(self._snapshot(index)) for index in range(state["snapshots"])]
        for league, threats in zip(learner.leagues, state["threats"], strict=True):
            league.snapshots, league.threats = snapshots.copy(), threats
        return True

    def _snapshot(self, index: int) -> Path:
        return self.path / f"snapshot_{index:03}.npz"
