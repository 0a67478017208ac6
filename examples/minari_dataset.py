"""Record the `expert` script as a Minari dataset, for offline RL. It needs `pip install "minari[create,hdf5]"`."""

import os
import tempfile
import warnings

import gymnasium
import minari
import numpy as np

import bidarena

scratch = tempfile.TemporaryDirectory()
os.environ["MINARI_DATASETS_PATH"] = scratch.name  # without this line, the dataset stays in ~/.minari

market = gymnasium.make("bidarena/Market-v1", seat=0, action_scale=1, infos=True)  # policies give unscaled actions
env = minari.DataCollector(market, record_infos=True)
experts = bidarena.Lineup(env.unwrapped.batch, [bidarena.make_policy("expert")])  # says what it would do in each seat
for seed in range(20):
    env.reset(seed=seed)
    done = False
    while not done:
        done = env.step(experts.act()[0, 0].astype(np.float32))[2]
warnings.filterwarnings("ignore", ".* is set to None")  # Minari asks for an author and a link: give yours
env.create_dataset("bidarena/expert-v0", algorithm_name="expert", description="The best script, in the default market")

dataset = minari.load_dataset("bidarena/expert-v0")
wins, profit = (np.mean([episode.infos[key].sum() for episode in dataset]) for key in ("won", "profit"))
print(f"{dataset.total_episodes} episodes, {dataset.total_steps} steps; an episode wins {wins} tasks and ${profit:.0f}")

replay, episode = dataset.recover_environment(), dataset[7]  # the dataset knows its env, and episode 7 had seed 7
replay.reset(seed=7)
assert wins > 0 and [replay.step(action)[1] for action in episode.actions] == list(episode.rewards)
