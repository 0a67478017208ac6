"""Make the data of suite version 2: the scripts tuned for each case, and each case's best known reply.

    python benchmarks/suite_data.py [CASE ...]

It makes only what evaluation/suite_v2/ lacks, since a released version never changes. Searches and training use their
own streams. The best reply is the one that earns most in the suite's standard episodes.
"""

import json
import sys
import tempfile
import time

import numpy as np

import bidarena
from bidarena.evaluation import suite
from bidarena.evaluation.running.episodes import play_rows, profits
from bidarena.evaluation.running.opponents import Opponents
from bidarena.evaluation.search import Search
from bidarena.evaluation.suite_cases import CASES, DATA, REPLIES_FILE, SCRIPTS_FILE, own_policies
from bidarena.policies.scripted.catalog import SCRIPTS, ScriptPolicy, parameters_of

EXPERT_STEPS, SIMPLE_STEPS, PPO_STEPS = 24_000_000, 5_000_000, 2_000_000
SCREENING, FINALISTS = 500, 3  # episodes for every built-in policy, and how many go on to all the episodes


def spec_of(script, scenario):
    """With every parameter, so that no later tuning of the built-in scripts changes it."""
    style, name = script.styles(scenario)[0], "expert" if script.script == "keen" else script.script
    return f"{name}:" + ",".join(f"{key}={style[key]:g}" for key in parameters_of(name))


def tuned(script, scenario, opponents):
    """Without opponents, to an equilibrium among its own copies."""
    steps = EXPERT_STEPS if script.script in ("expert", "keen") else SIMPLE_STEPS
    return Search(script, scenario, opponents and Opponents.of(opponents), steps, 0, lambda _: None).run()


def scripts_for(case):
    """The built-in scripts are tuned for each named scenario already. In a shifted one they are tuned the same way."""
    scenario, scripts = case.rules(), {name: ScriptPolicy(name) for name in ("keen", "expert")}
    if case.changes:
        scripts["keen"] = tuned(scripts["keen"], scenario, None)
        for name in ("expert", "follower", "sniper"):
            scripts[name] = tuned(ScriptPolicy(name), scenario, [ScriptPolicy("standard")])
    return {name: spec_of(script, scenario) for name, script in scripts.items()}


def best_reply(name, case):
    scenario, opponents = case.rules(), own_policies(case.against, name)

    def profit(policy, episodes=suite.EPISODES):
        rows = play_rows(scenario, policy, opponents, np.arange(episodes), suite.SEED, suite.STREAM)
        return round(float(profits(rows, scenario).mean()), 6)

    scripts = own_policies("tuned_expert,tuned_keen", name)
    built_in = [*scripts, *own_policies("specialist"), *map(ScriptPolicy, SCRIPTS)]
    built_in.sort(key=lambda policy: -profit(policy, SCREENING))
    earned = {policy: profit(policy) for policy in dict.fromkeys([*built_in[:FINALISTS], *scripts])}
    methods = {"built-in": max(earned, key=earned.get)}
    methods["tuned expert"] = reply = tuned(max(scripts, key=earned.get), scenario, opponents)
    earned[reply] = profit(reply)
    with tempfile.TemporaryDirectory() as folder:
        teacher = max(earned, key=earned.get)
        bidarena.train(folder, scenario, against=opponents, imitate=teacher, steps=PPO_STEPS)
        methods["PPO"] = network = bidarena.make_policy(folder)
    earned[network] = profit(network)

    method, best = max(methods.items(), key=lambda pair: earned[pair[1]])
    if best is network:
        network.save(DATA / (spec := f"reply_to_{name}.npz"))
    else:
        spec = spec_of(best, scenario) if isinstance(best, ScriptPolicy) else "specialist"
    return {
        "method": best.name if method == "built-in" else method,
        "policy": spec,
        "profit": earned[best],
        "tried": {method: earned[policy] for method, policy in methods.items()},
    }


def add(file, key, make, *arguments):
    stored, started = json.loads(file.read_text()) if file.exists() else {}, time.process_time()
    if key not in stored:
        stored[key] = make(*arguments)
        file.write_text(json.dumps(stored, indent=1) + "\n")
        print(f"{key}, in {time.process_time() - started:.0f} s: {stored[key]}", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or CASES[2]:
        case = CASES[2][name]
        add(SCRIPTS_FILE, name if case.changes or case.scenario != "market" else "market", scripts_for, case)
        add(REPLIES_FILE, name, best_reply, name, case)
