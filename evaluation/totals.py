"""What a run keeps of its rows: sums and a checksum, which add up in any order and take constant memory."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bidarena.envs.engine.draws import subkey
from bidarena.evaluation.rows import Rows, as_matrix

MAX_BLOCKS = 10_000
"""Up to this many episodes, each is kept apart. Beyond it, runs of consecutive episodes are summed."""
WITH_INTERVALS = ("profit_cents", "surplus_cents", "paid_cents", "finished")


class Part(NamedTuple):
    """The sums of one chunk."""

    episodes: int
    checksum: int
    sums: dict[str, int]
    first_block: int
    blocks: NDArray[np.int64]  # (WITH_INTERVALS, blocks)


def block_size(episodes: int) -> int:
    return -(-episodes // MAX_BLOCKS)


def add_up(rows: Rows, episodes: int) -> Part:
    """Reduce consecutive rows out of a run of `episodes`."""
    matrix, size, first = as_matrix(rows), block_size(episodes), int(rows["episode"][0])
    edges = np.maximum(np.arange(-(first % size), len(rows), size), 0)
    blocks = np.stack([np.add.reduceat(rows[name], edges) for name in WITH_INTERVALS])
    sums = dict(zip(rows.dtype.names or (), np.einsum("ij->j", matrix).tolist(), strict=True))
    return Part(len(rows), checksum(matrix), sums, first // size, blocks)


def checksum(matrix: NDArray[np.int64]) -> int:
    """The sum of a 64-bit hash of each row. A row holds its episode's number, so no two can trade places unseen."""
    odd = subkey(np.arange(matrix.shape[1], dtype=np.uint64), 0) | np.uint64(1)  # type: ignore[arg-type]
    return int(subkey(np.einsum("ij,j->i", matrix.view(np.uint64), odd), 0).sum())


class Totals:
    """One policy's episodes against one field."""

    def __init__(self, episodes: int) -> None:
        self.episodes, self.checksum = episodes, 0
        self.sums: Counter[str] = Counter()
        self._blocks = np.zeros((len(WITH_INTERVALS), -(-episodes // block_size(episodes))))

    def add(self, part: Part) -> None:
        self.checksum = (self.checksum + part.checksum) % 2**64
        self.sums.update(part.sums)
        self._blocks[:, part.first_block : part.first_block + part.blocks.shape[1]] += part.blocks

    def sample(self, column: str) -> NDArray[np.float64]:
        """A value for each block, such that their mean and its standard error are those of the episodes."""
        blocks, size = self._blocks[WITH_INTERVALS.index(column)], block_size(self.episodes)
        if size == 1:
            return blocks
        counts = np.minimum(size, self.episodes - size * np.arange(len(blocks)))
        mean = blocks.sum() / self.episodes
        return mean + (blocks - mean * counts) / counts.mean()
