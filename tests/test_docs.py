"""The manual's snippets run, its links lead somewhere, and its tables match the code."""

import re
import shlex
import shutil
from pathlib import Path

import doc_api
import pytest
from doc_tables import DOCS, refreshed

import bidarena
from bidarena.envs.engine.actions import ACTIONS

ROOT = DOCS.parent
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def assert_printed(shown, printed):
    """Each line that a page shows was printed, in that order. Spacing may differ, and `...` leaves lines out."""
    left = iter([line.split() for line in printed.splitlines()])
    for line in shown.splitlines():
        assert line.strip() in ("", "...") or line.split() in left, f"{line!r} is not in:\n{printed}"


@every_page
def test_snippets_run_and_print_what_is_shown(page, cli, tmp_path, monkeypatch):
    """docs/contributing.md says what each kind of block means."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names, printed = {"__name__": "snippet"}, None
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S):
        if language == "python" and (file := re.match(r"# (\w+\.py)\n", code)):
            with open(file[1], "a") as source:
                source.write(code)
        elif language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "console":
            for line, shown in re.findall(r"^\$ bidarena (.*)\n((?:(?!\$ ).*\n)*)", code, re.M):
                ran = cli(*shlex.split(line, comments=True))
                assert ran.code == 0, f"{line}: {ran.err}"
                assert_printed(shown, printed := ran.out)
        elif language == "text" and printed:
            assert_printed(code, printed)
        else:
            printed = None


@every_page
def test_links_lead_somewhere_and_generated_tables_are_current(page):
    text = page.read_text()
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    assert refreshed(text) == text, "run `make golden`"


@pytest.mark.parametrize("index", ["README.md", "zensical.toml"])
def test_readme_and_site_list_every_page(index):
    listed = re.findall(r"docs/[\w-]+\.md", (ROOT / index).read_text())
    assert {f"docs/{page.name}" for page in PAGES[1:]} == set(listed)


def test_api_page_is_current_and_has_every_public_name():
    text = doc_api.PAGE.read_text()
    assert text == doc_api.page(), "run `make golden`"
    assert sorted(re.findall(r"^### `(\w+)`", text, re.M)) == sorted(bidarena.__all__), "add it to doc_api.GROUPS"


def test_action_table_has_the_terms_in_order():
    rows = re.findall(r"^\| (\d) \| (\w+) \| -1", Path(DOCS / "interfaces.md").read_text().replace("−", "-"), re.M)
    assert [(int(index), name.lower()) for index, name in rows] == list(enumerate(ACTIONS))
