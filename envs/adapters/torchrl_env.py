# mypy: disable-error-code="import-not-found, import-untyped"
"""Every seat of many markets as a TorchRL environment, which is what BenchMARL trains on."""

from typing import Any

import numpy as np
import torch
from tensordict import TensorDict
from torchrl.data import Bounded, Categorical, Composite, Unbounded
from torchrl.envs import EnvBase

from bidarena.envs.adapters.fixed import FixedGame, check_all_reset
from bidarena.envs.adapters.infos import COUNTS, KEYS
from bidarena.envs.adapters.learner_seats import LearnerSeats
from bidarena.envs.batch import Observations
from bidarena.envs.seeds import Seed, check_seed

GROUP = "bidders"


class TorchRLMarket(FixedGame, EnvBase):
    """The batch size is (markets,), and the one group of agents is `bidders`. All markets end on the same step."""

    def __init__(self, seated: LearnerSeats) -> None:
        markets, bidders = self._seats = seated.batch.markets, seated.batch.bidders
        super().__init__(device="cpu", batch_size=(markets,))
        self.seated, self.batch = seated, seated.batch
        self.group_map = {GROUP: [f"bidder_{seat}" for seat in range(bidders)]}
        self._next_seed: Seed | None = None

        def group(**specs: Any) -> Composite:
            return Composite(specs, shape=(bidders,))

        def spec_of(space: Any) -> Any:
            if not space.shape:
                return Categorical(int(space.n), (bidders,))
            return Bounded(*(torch.tensor(np.tile(end, (bidders, 1))) for end in (space.low, space.high)))

        shown = {"observation": (observation := spec_of(seated.observation_space))}
        if seated.options.infos:
            kinds = {key: torch.int64 if key in COUNTS else torch.float32 for key in KEYS}
            shown["info"] = group(**{key: Unbounded((bidders, 1), dtype=kinds[key]) for key in KEYS})
        state = Bounded(observation.low.flatten(), observation.high.flatten())
        self.observation_spec = Composite({GROUP: group(**shown), "state": state}).expand(markets)
        self.action_spec = Composite({GROUP: group(action=spec_of(seated.action_space))}).expand(markets)
        self.reward_spec = Composite({GROUP: group(reward=Unbounded((bidders, 1)))}).expand(markets)
        flag = Categorical(2, (markets, 1), dtype=torch.bool)
        self.done_spec = Composite(done=flag, terminated=flag.clone(), shape=(markets,))

    def _set_seed(self, seed: int | None) -> None:
        """Takes effect at the next reset. The markets share the seed and play different episodes of it."""
        self._next_seed = None if seed is None else check_seed(seed)

    def _reset(self, tensordict: TensorDict | None = None) -> TensorDict:
        if tensordict is not None and "_reset" in tensordict:
            check_all_reset(tensordict["_reset"].numpy(force=True), "_reset")
        seed, self._next_seed = self._next_seed, None
        return self._shown(self.seated.reset(seed))

    def _step(self, tensordict: TensorDict) -> TensorDict:
        actions = tensordict[GROUP, "action"].flatten(0, 1).numpy(force=True)
        observations, rewards = self.seated.step(actions)
        return self._shown(observations, reward=self._by_seat(rewards))

    def _shown(self, observations: Observations, **own: Any) -> TensorDict:
        """`state` is every bidder's observation, end to end: for central critics, never for a bidder."""
        own["observation"] = self._by_seat(observations)
        if self.seated.infos:
            own["info"] = {key: self._by_seat(column) for key, column in self.seated.infos.items()}
        done = torch.full((self.batch.markets, 1), self.batch.over)
        shared = {"state": own["observation"].flatten(1).clone(), "done": done, "terminated": done.clone()}
        return TensorDict({GROUP: TensorDict(own, self._seats), **shared}, self.batch_size, "cpu").to(self.device)

    def _by_seat(self, rows: np.ndarray) -> torch.Tensor:
        values = torch.from_numpy(rows).reshape(*self._seats, -1)
        return values.float() if values.is_floating_point() else values
