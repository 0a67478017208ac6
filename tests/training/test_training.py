import json
import signal
import subprocess
import sys
import time

import gymnasium
import numpy as np
import pytest
import stable_baselines3 as sb3
import torch
from playing import Constant, play
from stable_baselines3.common.vec_env import VecNormalize
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import bidarena
from bidarena import InputError, make_policy
from bidarena.envs.engine.features import OBSERVED
from bidarena.training.decisions import ROUND_NOISE, DecisionBuffer, DecisionPolicy

# The zero action bids at cost here, so whatever a policy earns, it has learned.
AT_COST = {"scenario": "sealed_bid", "bidders": 2, "anchor_margin": 0}
SHORT = {"steps": 12_000, "tasks": 3}


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


@pytest.mark.parametrize(("algorithm", "steps"), [("ppo", 60_000), ("a2c", 150_000), ("sac", 12_000), ("td3", 40_000)])
def test_each_algorithm_learns_and_exports(tmp_path, algorithm, steps):
    bidarena.train(tmp_path, algorithm=algorithm, steps=steps, imitate=None, **AT_COST)
    learned, best = (play(policy, **AT_COST)[0] for policy in (tmp_path, "equilibrium"))
    assert play(Constant(), **AT_COST)[0].mean() == 0
    assert learned.mean() > 0.7 * best.mean()


def test_self_play_nears_the_equilibrium(tmp_path):
    bidarena.train(tmp_path, mode="self-play", steps=600_000, **AT_COST)
    batch = play(tmp_path, tmp_path, **AT_COST)[2]
    bids, costs = batch.read.bids, batch.read.beliefs["cost"]
    assert np.sqrt(np.mean((bids["price"] - (costs + 100_000) / 2)[bids["made"]] ** 2)) / 100_000 < 0.04


def test_imitation_starts_near_the_teacher(tmp_path):
    run = bidarena.train(tmp_path, steps=300_000, imitate="sniper", hyperparameters={"learning_rate": 1e-9})["runs"][0]
    copied, teacher, anchors = (play(each, reward="expected_profit")[0] for each in (tmp_path, "sniper", Constant()))
    assert abs(copied.mean() - teacher.mean()) < abs(anchors.mean() - teacher.mean()) / 2
    assert run["settings"]["imitate"] == "sniper"


def test_varied_training_sees_every_variant(tmp_path):
    """The best margin falls as rivals are added, and only the features that varied can say so."""
    options = {**AT_COST, "steps": 400_000, "imitate": None}
    bidarena.train(tmp_path, vary={"bidders": [8]}, **options)
    for bidders in (2, 8):
        learned, best = (play(each, **{**AT_COST, "bidders": bidders})[0] for each in (tmp_path, "equilibrium"))
        assert learned.mean() > 0.8 * best.mean()


def test_exploit_finds_a_gain_against_truthful_and_none_against_the_equilibrium():
    truthful, equilibrium = (
        bidarena.exploit(name, "sealed_bid", steps=100_000) for name in ("truthful", "equilibrium")
    )
    assert truthful["gain"]["low"] > 0.005
    assert -0.002 < equilibrium["gain"]["mean"] < 0.0003


def test_two_processes_with_one_seed_end_with_equal_weights(tmp_path, python):
    python(f"import bidarena; bidarena.train({str(tmp_path / 'there')!r}, seed=1, **{SHORT})")
    state = np.random.get_state()[1].copy(), torch.get_rng_state()
    bidarena.train(tmp_path / "here", seed=[1, 2], **SHORT)
    there, here, other = (
        make_policy(tmp_path / name).fingerprint() for name in ("there", "here/seed_1", "here/seed_2")
    )
    assert there == here != other
    assert np.array_equal(state[0], np.random.get_state()[1]) and torch.equal(state[1], torch.get_rng_state())


@pytest.mark.parametrize("mode", ["fixed", "self-play", "league"])
def test_resumed_run_ends_as_an_unbroken_one_does(tmp_path, mode):
    def stop(done, total):
        if done > 0.6 * total:
            raise KeyboardInterrupt

    whole = bidarena.train(tmp_path / "whole", mode=mode, **SHORT)["runs"][0]
    with pytest.raises(KeyboardInterrupt):
        bidarena.train(tmp_path / "broken", mode=mode, progress=stop, **SHORT)
    assert make_policy(tmp_path / "broken").about["steps"] < SHORT["steps"]
    seen = []
    resumed = bidarena.train(
        tmp_path / "broken", mode=mode, resume=True, progress=lambda done, _: seen.append(done), **SHORT
    )
    assert min(seen) > 0
    assert [point["profit"] for point in resumed["runs"][0]["curve"]] == [point["profit"] for point in whole["curve"]]
    assert make_policy(tmp_path / "broken").fingerprint() == make_policy(tmp_path / "whole").fingerprint()


def test_resumed_run_keeps_the_steps_and_hyperparameters_that_are_not_given(tmp_path):
    given = {"learning_rate": 0.02, "net_arch": [8]}
    started = bidarena.train(tmp_path, hyperparameters=given, **SHORT)
    assert bidarena.train(tmp_path, resume=True, tasks=3) == started
    with pytest.raises(InputError, match=r"learning_rate = 0\.02, not 0\.01"):
        bidarena.train(tmp_path, resume=True, hyperparameters={"learning_rate": 0.01}, tasks=3)


def test_workers_stop_resume_and_end_with_the_weights_of_one_process(tmp_path):
    def stop(done, total):
        if done:
            raise KeyboardInterrupt

    options = {"seed": [0, 1], "steps": 200_000, "tasks": 3, "imitate": None}
    with pytest.raises(KeyboardInterrupt):
        bidarena.train(tmp_path / "two", workers=2, progress=stop, **options)
    seen = []
    bidarena.train(tmp_path / "two", workers=2, resume=True, progress=lambda *pair: seen.append(pair), **options)
    bidarena.train(tmp_path / "one", **options)
    one, two = ([make_policy(tmp_path / run / f"seed_{n}").fingerprint() for n in (0, 1)] for run in ("one", "two"))
    assert one == two and one[0] != one[1]
    assert seen == sorted(seen) and seen[-1][0] >= seen[-1][1] == 400_000


@pytest.mark.parametrize("algorithm", ["sac", "td3"])
def test_off_policy_run_resumes(tmp_path, algorithm):
    def stop(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    options = {"algorithm": algorithm, "steps": 2000, "tasks": 2}
    with pytest.raises(KeyboardInterrupt):
        bidarena.train(tmp_path, progress=stop, **options)
    steps = [point["steps"] for point in bidarena.train(tmp_path, resume=True, **options)["runs"][0]["curve"]]
    assert steps == sorted(set(steps)) and steps[-1] >= 2000


def test_ctrl_c_keeps_the_best_policy_so_far(tmp_path):
    command = [sys.executable, "-m", "bidarena", "train", "--out", tmp_path, "--imitate", "none", "--steps", "3000000"]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    while not (tmp_path / "checkpoint.pt").exists() and process.poll() is None:
        time.sleep(0.05)
    with pytest.raises(InputError, match="another process"):
        bidarena.train(tmp_path, imitate="none", steps=3_000_000, resume=True)
    process.send_signal(signal.SIGINT)
    error = process.communicate()[1]
    assert process.returncode == 130
    assert "--resume" in error and "Traceback" not in error
    assert play(tmp_path, episodes=200)[0].mean() > 0


def test_worse_checkpoint_does_not_replace_the_best(tmp_path):
    run = bidarena.train(tmp_path, steps=100_000, imitate=None, hyperparameters={"learning_rate": 0.3})["runs"][0]
    assert run["curve"][-1]["profit"] < run["best"]["profit"]
    assert make_policy(tmp_path).about["steps"] == run["best"]["steps"] < run["curve"][-1]["steps"]


def test_command_trains_compares_and_never_overwrites(cli, tmp_path):
    (tmp_path / "h.toml").write_text("net_arch = [16]\nlearning_rate = 0.01")
    out = tmp_path / "run"
    options = ["--out", out, "--steps", 8000, "--config", tmp_path / "h.toml", "--hyper", "learning_rate=2e-3"]
    result = json.loads(cli("train", *options, "--json").out)
    assert [line["name"] for line in result["policies"]][:2] == [str(out), "random"]
    assert result["runs"][0]["settings"]["hyperparameters"]["learning_rate"] == 2e-3
    assert make_policy(out).biases[0].shape == (16,)
    soft, keen = (bidarena.tables(result)["opponents"][name] for name in ("standard", "keen"))
    assert result["against_keen"]["against"] == ["keen"]
    assert (soft.iloc[0], keen.iloc[0]) == tuple(
        each["policies"][0]["profit"]["mean"] for each in (result, result["against_keen"])
    )
    curves = EventAccumulator(str(out / "tensorboard")).Reload().Tags()["scalars"]
    wanted = ("profit", "win_rate", "late_rate", "calibration_error", "vs_best_baseline")
    assert {f"validation/{name}" for name in wanted} <= set(curves)

    before = (out / "policy.npz").read_bytes()
    assert "already holds files" in cli("train", *options).err
    assert "seed = 0, not 1" in cli("train", *options, "--resume", "--seed", 1).err
    assert cli("train", *options, "--resume").code == 0
    assert (out / "policy.npz").read_bytes() == before


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"mode": "leage"}, "did you mean 'league'"),
        ({"algorithm": "dqn"}, "unknown algorithm"),
        ({"steps": 0}, "steps = 0"),
        ({"workers": 0}, "workers"),
        ({"seed": [1, 1]}, "each once"),
        ({"device": "abacus"}, "device 'abacus'"),
        ({"against": ["expert"] * 5}, "5 opponents for 4 seats"),
        ({"hyperparameters": {"learnig_rate": 1}}, "did you mean 'learning_rate'"),
        ({"hyperparameters": {"tau": 0.1}}, "does not apply to ppo"),
        ({"algorithm": "sac", "imitate": "expert"}, "cannot start by imitation"),
        ({"vary": {"rounds": [1]}}, "length of an episode"),
        ({"routing": "direct"}, "nothing to train"),
    ],
)
def test_impossible_run_is_refused_before_it_writes(tmp_path, options, complaint):
    with pytest.raises(InputError, match=complaint):
        bidarena.train(tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("algorithm", [sb3.PPO, sb3.A2C, sb3.SAC, sb3.TD3])
@pytest.mark.parametrize("normalized", [False, True])
def test_users_own_model_converts_and_acts_the_same(algorithm, normalized):
    env = bidarena.sb3_vec_env(markets=4)
    env = VecNormalize(env, clip_obs=2) if normalized else env
    options = {sb3.PPO: {"n_steps": 16}, sb3.A2C: {}}.get(algorithm, {"buffer_size": 200, "learning_starts": 40})
    model = algorithm("MlpPolicy", env, seed=0, **options).learn(64)
    observations = bidarena.BatchMarket("market", 10).reset(0).reshape(50, -1)
    expected = model.predict(env.normalize_obs(observations) if normalized else observations, deterministic=True)[0]
    assert bidarena.from_sb3(model).predict(observations) == pytest.approx(expected, abs=1e-5)


def test_model_that_cannot_convert_is_refused(tmp_path):
    model = sb3.PPO("MlpPolicy", gymnasium.make(bidarena.ENV_ID))
    model.save(tmp_path / "model.zip")
    with pytest.raises(InputError, match="from_sb3"):
        make_policy(tmp_path / "model.zip")
    with pytest.raises(InputError, match="normalize="):
        bidarena.from_sb3(sb3.PPO.load(tmp_path / "model.zip"))
    with pytest.raises(InputError, match="own spaces"):
        bidarena.from_sb3(sb3.PPO("MlpPolicy", bidarena.DiscreteActions(gymnasium.make(bidarena.ENV_ID))))
    with pytest.raises(InputError, match="ELU"):
        bidarena.from_sb3(sb3.PPO("MlpPolicy", model.env, policy_kwargs={"activation_fn": torch.nn.ELU}))


def test_idle_steps_carry_their_reward_to_the_decision_before():
    env = bidarena.sb3_vec_env(markets=1)
    buffer = DecisionBuffer(4, env.observation_space, env.action_space, gamma=1, gae_lambda=0.5)
    for asked, reward, value in [(1, 0, 1.0), (0, 2, 99.0), (1, 4, 3.0), (0, 1, 99.0)]:
        observation = np.isin(OBSERVED, ["opening", "asked"][: 1 + asked])[None]
        buffer.add(
            observation, np.zeros((1, 5)), np.array([reward]), np.zeros(1), torch.tensor([value]), torch.zeros(1)
        )
    buffer.compute_returns_and_advantage(torch.zeros(1), np.ones(1, bool))
    assert sorted(next(buffer.get()).advantages.tolist()) == [5 - 3, 2 + 3 - 1 + 0.5 * 2]


def test_likelihood_counts_only_the_terms_that_a_step_reads():
    env = bidarena.sb3_vec_env(markets=1)
    policy = DecisionPolicy(env.observation_space, env.action_space, lambda _: 0)
    policy.log_std.data = torch.linspace(-2, -1, 5)
    steps = [(["team_cost"], 2, ROUND_NOISE), (["opening"], 4, 0), (["opening", "team_cost"], 5, 0)]
    inputs = torch.tensor(np.array([np.isin(OBSERVED, names) for names, _, _ in steps]), dtype=torch.float32)
    actions, _, sampled = policy(inputs)
    _, judged, entropy = policy.evaluate_actions(inputs, actions)
    for row, (_, terms, widening) in enumerate(steps):
        normal = torch.distributions.Normal(policy.means(inputs)[row], (policy.log_std + widening).exp())
        expected = normal.log_prob(actions[row])[:terms].sum().item() + terms * np.log(2 * np.pi) / 2
        assert [sampled[row].item(), judged[row].item()] == pytest.approx([expected] * 2, abs=1e-4)
        assert entropy[row].item() == pytest.approx(normal.entropy()[:terms].sum().item(), abs=1e-4)


def test_a_check_too_small_for_an_interval_is_recorded_without_one(tmp_path):
    bidarena.train(tmp_path / "run", "sealed_bid", steps=2000, bidders=50)
    assert json.loads((tmp_path / "run" / "run.json").read_text())["best"]["profit_low"] is None


def test_under_another_reward_the_checkpoint_follows_that_reward_and_not_profit(tmp_path):
    options = {"steps": 120_000, "imitate": "none", "reward": "win", "hyperparameters": {"net_arch": [16]}}
    (run,) = bidarena.train(tmp_path, "sealed_bid", **options)["runs"]
    first, kept = run["curve"][0], run["best"]
    assert kept["reward"] == kept["win_rate"] > first["win_rate"] + 0.05 and kept["profit"] < first["profit"]
