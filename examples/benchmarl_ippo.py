"""BenchMARL trains both bidders of an auction with IPPO, on the batched TorchRL env. It needs `pip install benchmarl`.

The bidders start at a margin of 0.02 and learn to ask for more.
"""

import tempfile

import torch
from benchmarl.algorithms import IppoConfig
from benchmarl.environments import TaskClass
from benchmarl.experiment import Experiment, ExperimentConfig
from benchmarl.models import MlpConfig
from torchrl.data import Composite

from bidarena import torchrl_env


class Market(TaskClass):
    """Tells BenchMARL how to make the env, and where to find each of its specs."""

    def get_env_fun(self, num_envs, continuous_actions, seed, device):
        def make():
            env = torchrl_env(markets=num_envs, discrete=not continuous_actions, **self.config)
            env.set_seed(seed)
            return env.to(device)

        return make

    def observation_spec(self, env):
        return Composite(bidders=env.full_observation_spec_unbatched["bidders"])

    def state_spec(self, env):
        return Composite(state=env.full_observation_spec_unbatched["state"])

    def action_spec(self, env):
        return env.full_action_spec_unbatched

    def info_spec(self, env):
        return None

    def action_mask_spec(self, env):
        return None

    def group_map(self, env):
        return env.group_map

    def supports_continuous_actions(self):
        return True

    def supports_discrete_actions(self):
        return True

    def has_render(self, env):
        return False

    def max_steps(self, env):
        return env.scenario.episode_steps

    @staticmethod
    def env_name():
        return "bidarena"


torch.set_num_threads(1)
task = Market("auction", {"scenario": "sealed_bid", "bidders": 2, "anchor_margin": 0.02})
config = ExperimentConfig.get_from_yaml()
config.on_policy_n_envs_per_worker = config.on_policy_collected_frames_per_batch = 2000
config.on_policy_minibatch_size, config.on_policy_n_minibatch_iters, config.max_n_iters, config.lr = 500, 3, 20, 2e-3
config.evaluation, config.loggers, config.max_n_frames = False, [], None
model = MlpConfig(num_cells=[32, 32], layer_class=torch.nn.Linear, activation_class=torch.nn.Tanh)

with tempfile.TemporaryDirectory() as config.save_folder:
    experiment = Experiment(task, IppoConfig.get_from_yaml(), model, seed=0, config=config)

    @torch.no_grad()
    def profit():
        """Of the policy with its exploration, on episodes that training never meets."""
        env = task.get_env_fun(4000, True, seed=1, device="cpu")()
        return env.rollout(task.max_steps(env), experiment.policy)["next", "bidders", "reward"].mean()

    before = profit()
    experiment.run()
    after = profit()
print(f"profit a bidder: {before:.3f} before training, {after:.3f} after; the equilibrium's is 0.167")
assert after > 2 * before and after > 0.12
