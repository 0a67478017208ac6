"""Your own Stable-Baselines3 script, with `VecNormalize`, converted to a policy that runs anywhere."""

from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import bidarena

env = VecNormalize(bidarena.sb3_vec_env("market", markets=256), norm_reward=False)
model = PPO("MlpPolicy", env, n_steps=36, batch_size=1024, n_epochs=2, policy_kwargs={"log_std_init": -2}, seed=0)
model.learn(500_000)

policy = bidarena.from_sb3(model, name="mine")  # policy.save("mine.npz") stores it for the command line
for line in bidarena.evaluate(policy, baselines=["sniper", "expert"])["policies"]:
    print(f"{line['name']:8} {line['profit']['mean']:.3f} ({line['profit']['low']:.3f}, {line['profit']['high']:.3f})")
