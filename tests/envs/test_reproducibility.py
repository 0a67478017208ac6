"""The released digests hold, however the code is compiled. Nothing writes them again."""

import json
import os
from pathlib import Path

import pytest
from places import SUPPORT, V1
from playing import digest

import bidarena
from bidarena.policies.scripted.catalog import BASELINES

RELEASED = V1 / "digests.json"
VARIANTS = {
    **{name: {"scenario": name} for name in ("market", "sealed_bid", "sequential", "taskbounty", "contract_net")},
    "agora": {"scenario": "agora", "tasks": 30},
    "thompson": {"award": "thompson", "payment": "second_score", "parts": [1, 3], "tasks": 6},
    "monte_carlo": {"award": "monte_carlo", "bidders": 14, "routing": "direct", "high_risk": 0.7, "tasks": 4},
}


def digests():
    found = {f"{name}: random actions": digest(markets=2, **options) for name, options in VARIANTS.items()}
    for name, options in VARIANTS.items():
        found[f"{name}: scripts"] = bidarena.evaluate(episodes=2, baselines=BASELINES, **options)["digest"]
    found["champion"] = bidarena.evaluate("specialist", episodes=2, baselines=[], tasks=4)["digest"]
    return found


def test_digests_match_the_stored_ones():
    assert digests() == json.loads(RELEASED.read_text())


@pytest.mark.parametrize(
    "setting", [{"NUMBA_DISABLE_JIT": "1"}, {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}]
)
def test_digests_hold_without_the_compiler_and_on_a_generic_processor(python, setting):
    code = "import json, test_reproducibility as t; print(json.dumps(t.digests()))"
    variables = {
        **os.environ,
        **setting,
        "PYTHONPATH": f"{SUPPORT}{os.pathsep}{Path(__file__).parent}",
        "PYTHONHASHSEED": "7",
    }
    assert json.loads(python(code, env=variables)) == json.loads(RELEASED.read_text())
