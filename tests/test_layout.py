import ast
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import bidarena

ROOT = Path(__file__).parents[1]
LAYERS = ["scoring", "envs", "policies", "evaluation", "training"]


def sources():
    """Each file of the package, by its path in the wheel."""
    found = {}
    for folder, prefix in [("src/bidarena", "bidarena"), *((layer, f"bidarena/{layer}") for layer in LAYERS)]:
        for parent, _, names in os.walk(ROOT / folder):  # does not follow the type checker's symlinks
            if "__pycache__" not in parent:
                found |= {
                    str(prefix / Path(parent, name).relative_to(ROOT / folder)): Path(parent, name) for name in names
                }
    return found


@pytest.mark.parametrize("layer", LAYERS)
def test_each_folder_imports_only_from_those_before_it(layer):
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    for file in (ROOT / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            for name in [*names, *([node.module] if isinstance(node, ast.ImportFrom) else [])]:
                top, _, rest = name.partition(".")
                assert top != "bidarena" or rest.split(".")[0] in allowed, f"{file} imports {name}"


def test_wheel_holds_every_file_of_the_package(tmp_path):
    for name in ("src", *LAYERS):
        shutil.copytree(
            ROOT / name, tmp_path / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__", "*.egg-info")
        )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=tmp_path, check=True, capture_output=True
    )
    shipped = zipfile.ZipFile(next((tmp_path / "dist").glob("*.whl"))).namelist()
    assert {name for name in shipped if ".dist-info" not in name} == set(sources())


def test_every_public_name_loads():
    assert all(callable(getattr(bidarena, name)) for name in bidarena.__all__)


def test_core_work_loads_no_extra(python):
    code = """
import sys, bidarena, bidarena.cli
assert "numba" not in sys.modules
bidarena.evaluate("champion", episodes=2, baselines=[])
bidarena.parallel_env().reset()
print(sorted({"torch", "stable_baselines3", "tensorboard", "openai", "fastapi", "ray"} & set(sys.modules)))
"""
    assert python(code).strip() == "[]"


def test_missing_extra_is_one_line(cli, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "stable_baselines3", None)
    code, _, err = cli("train", "--out", tmp_path / "run")
    assert (code, err.count("\n")) == (2, 1)
    assert "[train]" in err
    assert not (tmp_path / "run").exists()


def test_edit_to_a_rule_in_another_file_misses_the_cache(tmp_path, python):
    (tmp_path / "rules").mkdir()
    (tmp_path / "entry.py").write_text(
        "from bidarena.scoring.compiled import kernel\nfrom rules.fee import fee\n@kernel\ndef total(): return fee()\n"
    )
    for amount in (1, 22):
        source = f"from bidarena.scoring.compiled import rule\n@rule\ndef fee(): return {amount}\n"
        (tmp_path / "rules/fee.py").write_text(source)
        assert python("import entry; print(entry.total())", cwd=tmp_path).strip() == str(amount)
