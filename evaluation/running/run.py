"""What every kind of evaluation shares: checking the request, playing its matches, and keeping the results."""

import contextlib
import hashlib
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bidarena.base.errors import InputError, unknown
from bidarena.base.inputs import whole_number
from bidarena.base.stored import differences
from bidarena.base.text import printable
from bidarena.envs.engine.draws import STREAMS
from bidarena.envs.lineup import Policy
from bidarena.envs.scenario import Scenario, ScenarioLike, as_stored, make_scenario, variants
from bidarena.envs.seeds import Seed, check_seed
from bidarena.evaluation.outcome import Outcome
from bidarena.evaluation.running.cells import Cell, is_remote
from bidarena.evaluation.running.episodes import as_matrix
from bidarena.evaluation.running.opponents import Entrant, Opponents
from bidarena.evaluation.running.run_policies import RunPolicies
from bidarena.evaluation.running.schedule import Backlog, Finished, play_here, play_on
from bidarena.evaluation.running.totals import Totals, add_up
from bidarena.evaluation.stored.folder import Folder
from bidarena.evaluation.stored.hook_record import HookRecord
from bidarena.evaluation.stored.manifest import Manifest, new_manifest
from bidarena.policies.older_hashes import file_hashes, had_hash

if TYPE_CHECKING:
    from bidarena.evaluation.running.workers import Pool

EPISODES, REMOTE_EPISODES, MAX_EPISODES = 2000, 20, 10**9
MAX_WORKERS = 256
MAX_CELLS = 5000
SPOT_CHECK = 4  # stored episodes of each cell that a resumed run plays again


class Match(NamedTuple):
    entrant: Entrant
    opponents: Opponents
    scenario: Scenario
    setting: str
    episodes: int = 0  # if the setting has a number of its own


class Run:
    """`workers`, `ray` and `chunk` (episodes at a time) never change a result. `out` is a folder to keep it in, and
    `resume` goes on with the one there. `progress(done, total)` follows the work. `replaying` is the manifest of a run
    that is being verified, and `rows_from` a folder whose rows stand in for all play.
    Any other keyword overrides a field of the scenario.
    """

    def __init__(
        self,
        kind: str,
        scenario: ScenarioLike,
        *,
        workers: int = 1,
        ray: str | None = None,
        chunk: int | None = None,
        out: str | Path | None = None,
        resume: bool = False,
        progress: Callable[[float, float], None] | None = None,
        replaying: Manifest | None = None,
        rows_from: str | Path | None = None,
        **overrides: Any,
    ) -> None:
        if resume and out is None:
            raise InputError("--resume needs the run's folder: add --out DIR")
        self.kind, self.scenario = kind, make_scenario(scenario, **overrides)
        self._folder = None if (path := rows_from or out) is None else Folder(path)
        self._resumed = self._folder.manifest() if self._folder and resume else None
        self._stored = replaying or self._resumed
        if self._stored is not None:
            self.scenario = as_stored(self.scenario, self._stored.scenario)
        self.policies = RunPolicies(self.scenario, self._resumed.policies if self._resumed else ())
        self._workers, self._ray = whole_number("workers", workers, 1, MAX_WORKERS), ray
        self._chunk = None if chunk is None else whole_number("chunk", chunk, 1, MAX_EPISODES)
        self._progress, self._reading = progress, rows_from is not None
        self._pool: Pool | None = None
        self._totals: dict[tuple[str, Policy, Opponents], Totals] = {}
        self._done, self._due, self._auctions = 0.0, 0, 0

    @property
    def remote(self) -> bool:
        return any(map(is_remote, self.policies.by_name.values()))

    @property
    def stored(self) -> Manifest | None:
        """Of the results that are being resumed or verified, if any are."""
        return self._stored

    def varied(self, settings: Sequence[Mapping[str, Any]]) -> list[Scenario]:
        """The scenario under each setting of a sweep. A stored sweep may vary what is refused today."""
        return variants(self.scenario, settings, strict=self._stored is None)

    @contextlib.contextmanager
    def playing(
        self, matches: Sequence[Match], episodes: int | None, seed: Seed, stream: str, usual: int = EPISODES
    ) -> Iterator[list[Outcome]]:
        """Check everything, then play `matches`. Inside, `play` takes more of them, and `finish` ends the run."""
        slow = self.remote or any(match.scenario.slow_hooks for match in matches)
        episodes = (REMOTE_EPISODES if slow else usual) if episodes is None else episodes
        if not matches:
            raise InputError("no policy to evaluate: name at least one")
        if stream not in STREAMS:
            raise unknown("stream", stream, STREAMS)
        if (cells := sum(len(match.entrant.members) for match in matches)) > MAX_CELLS:
            raise InputError(
                f"{cells:,} pairings of a policy and opponents, over the limit of {MAX_CELLS:,}: split the run"
            )
        played = [match.scenario for match in matches]
        self.manifest = new_manifest(
            self.scenario,
            played,
            self.policies.by_name.values(),
            kind=self.kind,
            episodes=whole_number("episodes", episodes, 1, MAX_EPISODES),
            episodes_of={match.setting: match.episodes for match in matches if match.episodes} or None,
            seed=check_seed(seed, self._stored.seed if self._stored else None),
            stream=stream,
            **self.policies.for_manifest,
        )
        if self._resumed is not None:
            self._check_same_run(self._resumed, [self.scenario, *played])
            self.manifest = self._resumed
        with contextlib.ExitStack() as stack:
            if self._ray is not None or self._workers > 1:
                from bidarena.evaluation.running.workers import LocalPool, RayPool

                self._pool = LocalPool(self._workers) if self._ray is None else RayPool(self._ray)
                stack.callback(self._pool.close)
            new = self._new_cells(matches)
            if self._folder is not None and self._reading:
                self._folder.scan()
            else:
                if self._folder is not None:
                    stack.enter_context(self._folder.writing(self.manifest, self.policies.by_name, bool(self._resumed)))
                _announce_calls(new)
            self._play_cells(new)
            yield self.play(matches)

    def play(self, matches: Sequence[Match]) -> list[Outcome]:
        """A match that has been played already is not played again."""
        self._play_cells(self._new_cells(matches))
        return [
            Outcome(entrant, scenario, [self._totals[setting, member, opponents] for member in entrant.members])
            for entrant, opponents, scenario, setting, _ in matches
        ]

    def finish(self, findings: dict[str, Any]) -> dict[str, Any]:
        checksums = ",".join(str(totals.checksum) for totals in self._totals.values())
        summary = {
            "kind": self.kind,
            "scenario": self.scenario.name,
            "episodes": self.manifest.episodes,
            "seed": self.manifest.seed,
            "digest": hashlib.sha256(checksums.encode()).hexdigest(),
            "auctions": self._auctions,
            **findings,
            "manifest": self.manifest.to_dict(),
        }
        if self._folder is not None:
            self._folder.check_all_read()
            if not self._reading:
                self._folder.finish(summary)
        return summary

    def _check_same_run(self, stored: Manifest, scenarios: Sequence[Scenario]) -> None:
        assert self._folder is not None
        then, now = stored.request(), self.manifest.request()
        if stored.version == 1:
            for old, new, policy in zip(
                then["policies"], now["policies"], self.policies.by_name.values(), strict=False
            ):
                new["hash"] = old["hash"] if had_hash(policy, self.scenario, old["hash"]) else new["hash"]
            for scorer in (each.scorer for each in scenarios):
                if stored.scorers.get(scorer.name) in file_hashes(scorer.function):
                    now["scorers"][scorer.name] = stored.scorers[scorer.name]
        if change := next(differences(then, now), None):
            raise InputError(f"{self._folder.path} holds another run ({change}): repeat its command, or change --out")

    def _new_cells(self, matches: Sequence[Match]) -> list[Cell]:
        tallies = tuple(dict.fromkeys(name for policy in self.policies.by_name.values() for name in policy.tallies))
        shared = (self.manifest.seed, self.manifest.stream, tallies if self._folder else None)
        cells = []
        for entrant, opponents, scenario, setting, own in matches:
            episodes = own or self.manifest.episodes
            for member in entrant.members:
                if (setting, member, opponents) not in self._totals:
                    cells.append(
                        cell := Cell(len(self._totals), setting, scenario, member, opponents, episodes, *shared)
                    )
                    self._totals[setting, member, opponents] = Totals(cell.episodes)
                    self._due += cell.episodes * cell.weight
                    self._auctions += cell.episodes * scenario.tasks
                    if self._pool is not None and not cell.remote:
                        self._pool.prepare(cell)
        return cells

    def _play_cells(self, cells: Sequence[Cell]) -> None:
        """The cheap ones go first, so that they are safe before anything slow or paid for begins."""
        if self._folder is not None and not self._reading and any(cell.scenario.slow_hooks for cell in cells):
            record = HookRecord(self._folder.path)
            cells = [cell._replace(scenario=record.attach(cell.scenario)) for cell in cells]
        local = sorted((cell for cell in cells if not cell.remote), key=lambda cell: not cell.compiled)
        for group in (local, *([cell] for cell in cells if cell.remote)):
            backlogs = [Backlog(cell, self._take_stored(cell), self._chunk) for cell in group]
            if self._pool is not None and group is local:
                self._keep(play_on(self._pool, backlogs, self._progress and self._advance))
            self._keep(play_here(backlogs, self._progress and self._advance))

    def _keep(self, finished: Finished) -> None:
        done = self._done
        for cell, episodes, played in finished:
            if self._folder is not None:
                self._folder.store(cell, episodes, played.file)
            self._totals[cell.setting, cell.policy, cell.opponents].add(played.part)
            self._done = done = done + len(episodes) * cell.weight
            self._advance(0)

    def _advance(self, work: float) -> None:
        self._done += work
        if self._progress is not None:
            self._progress(min(self._done, self._due), self._due)

    def _take_stored(self, cell: Cell) -> list[range]:
        """Count in the cell's stored chunks. Returns the episodes that they leave."""
        gaps, reached = [], 0
        for episodes, path in self._folder.take(cell) if self._folder else ():
            from bidarena.evaluation.stored.rows import read_rows

            rows = read_rows(path, cell, episodes)
            whole = any(getattr(policy, "replays_in_order", False) for policy in cell.policies)
            if not self._reading and (whole or not (reached or cell.remote)):  # a hash misses data files and packages
                again = cell.play(episodes if whole else episodes[:SPOT_CHECK])
                if not np.array_equal(as_matrix(again), as_matrix(rows[: len(again)])):
                    raise InputError(
                        f"{cell.policy.name} against {cell.opponents.name} no longer plays as it did in {path}:"
                        " restore what changed, or choose another --out"
                    )
            self._totals[cell.setting, cell.policy, cell.opponents].add(add_up(rows, cell.episodes))
            self._advance(len(episodes) * cell.weight)
            gaps.append(range(reached, episodes.start))
            reached = episodes.stop
        gaps = [gap for gap in (*gaps, range(reached, cell.episodes)) if gap]
        if gaps and self._reading:
            raise InputError(f"episode {gaps[0].start} of {cell.policy.name} against {cell.opponents.name} is missing")
        return gaps


def _announce_calls(cells: Sequence[Cell]) -> None:
    """Say the most decisions that each policy that calls a server, and each slow hook, may be asked for."""
    decisions: Counter[Any] = Counter()
    for cell in cells:
        decisions.update({hook: cell.episodes * cell.scenario.most_calls(hook) for hook in cell.scenario.slow_hooks})
        steps, rivals = cell.episodes * cell.scenario.episode_steps, cell.scenario.bidders - 1
        decisions[cell.policy] += steps
        turns = 1 if cell.opponents.drawn else len(cell.opponents.entrants)
        for policy, times in Counter(cell.opponents.policies).items():
            decisions[policy] += steps * min(times * -(-rivals // turns), rivals)
    for policy, most in decisions.items():
        if hasattr(policy, "plan_calls"):
            print(printable(policy.plan_calls(most)), file=sys.stderr)
