"""Gathers the site's pages into build/pages, for `make docs`.

The Markdown links to examples and other files of the repository. Each of those becomes a page that shows the file, or
that lists the folder, so the same link works in the repository and on the site.
"""

import re
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = ROOT / "build/pages"
LINK = re.compile(r"(?<=\]\()(?!https?:)[^)#\s]+")
LANGUAGES = {".py": "python", ".toml": "toml", ".json": "json", ".cff": "yaml"}


def source_page(path: Path) -> str:
    if path.is_dir():
        files = sorted(each.name for each in path.iterdir() if each.is_file())
        body = "\n".join(f"- [{name}]({path.name}/{name})" for name in files)
        body = relinked(body, path.parent)
    else:
        body = f"````{LANGUAGES.get(path.suffix, 'text')}\n{path.read_text('utf-8').rstrip()}\n````"
    return f"---\nhide: [toc]\n---\n# `{path.relative_to(ROOT).as_posix()}`\n\n{body}\n"


def relinked(text: str, folder: Path) -> str:
    """Writes a page for each file that `text` links to. The strict build checks links to pages and pictures."""

    def target(link: re.Match[str]) -> str:
        path = (folder / link[0]).resolve()
        if path.suffix == ".md" or path.is_relative_to(ROOT / "docs/images"):
            return link[0]
        if not path.exists():
            raise SystemExit(f"a page in {folder} links to {link[0]}, which does not exist")
        write(path.with_name(f"{path.name}.md"), source_page(path))
        return f"{link[0].rstrip('/')}.md"

    return LINK.sub(target, text)


def write(path: Path, text: str) -> None:
    page = PAGES / path.relative_to(ROOT)
    page.parent.mkdir(parents=True, exist_ok=True)
    page.write_text(text, "utf-8")


if __name__ == "__main__":
    shutil.rmtree(PAGES, ignore_errors=True)
    shutil.copytree(ROOT / "docs/images", PAGES / "docs/images")
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        write(page, relinked(page.read_text("utf-8"), page.parent))
