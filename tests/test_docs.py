"""The manual's snippets run, its links lead somewhere, and its tables match the code."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from doc_tables import DOCS, refreshed

from bidarena.envs.engine.actions import ACTIONS

ROOT = DOCS.parent
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@every_page
def test_snippets_run(page, cli, tmp_path, monkeypatch):
    """`python` and `console` blocks run in order; `py` and `sh` ones are slow or need a server."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "snippet"}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        for line in re.findall(r"^\$ bidarena (.*)", code, re.M) if language == "console" else []:
            ran = cli(*shlex.split(line, comments=True))
            assert ran.code == 0, f"{line}: {ran.err}"


@every_page
def test_links_lead_somewhere_and_generated_tables_are_current(page):
    text = page.read_text()
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    assert refreshed(text) == text, "run `make golden`"


def test_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in PAGES[1:]} == set(re.findall(r"docs/[\w-]+\.md", PAGES[0].read_text()))


def test_action_table_has_the_terms_in_order():
    rows = re.findall(r"^\| (\d) \| (\w+) \| -1", Path(DOCS / "interfaces.md").read_text().replace("−", "-"), re.M)
    assert [(int(index), name.lower()) for index, name in rows] == list(enumerate(ACTIONS))
