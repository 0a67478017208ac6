"""The pictures of docs/tutorial.md. Run it in a folder where you have followed the tutorial.

It needs chromium on PATH, and playwright.
"""

import functools
import tempfile
from pathlib import Path

from report_pictures import ROOT, chromium, save_chart, save_png

import bidarena
from bidarena.reports import charts
from bidarena.reports.model import Report, Row, Section, Table
from bidarena.reports.pages.templating import page

FOLDER = ROOT / "docs/images/tutorial"
MARKUPS = list(range(-20, 81, 10))  # per cent over break-even


def marked_up(markup, view):
    return bidarena.Bid(price=(1 + markup / 100) * view.break_even)


def save_markups():
    """What `careful` wins and earns at other markups, side by side."""
    results = [bidarena.evaluate(functools.partial(marked_up, each), baselines=[])["policies"][0] for each in MARKUPS]
    figures = {
        "Tasks won (%)": [100 * each["win_rate"] for each in results],
        "Profit an episode (budgets)": [each["profit"]["mean"] for each in results],
    }
    across = {"label": "Markup over break-even (%)", "inset": 8}
    drawn = {
        label: charts.lines([charts.Series(label, charts.colour(0), MARKUPS, values)], across, {"label": label})
        | {"legend": []}
        for label, values in figures.items()
    }
    report = Report("", "", "", [Section("", Table("", "", [Row("", {})]), (), drawn)])
    with tempfile.TemporaryDirectory() as temporary, chromium() as browser:
        (file := Path(temporary, "page.html")).write_text(page("results.html", report=report, result={}, legend=""))
        tab = browser.new_page(viewport={"width": 800, "height": 900}, device_scale_factor=2)
        tab.goto(file.as_uri())
        tab.add_style_tag(content="figcaption, button { display: none } #both { display: flex } figure { flex: 1 }")
        tab.evaluate("""() => {
            const both = Object.assign(document.createElement("div"), {id: "both"});
            const figures = [...document.querySelectorAll("figure")];
            figures[0].before(both);
            both.append(...figures);
        }""")
        tab.wait_for_timeout(2000)  # the charts are drawn again at their new width
        save_png(tab.locator("#both").screenshot(), FOLDER / "markup.png")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    save_chart("game.jsonl", FOLDER / "profit.png", "Profit")
    save_markups()
    save_chart("runs/mine", FOLDER / "learning.png", "Learning")
    save_chart("results/skills", FOLDER / "skills.png")
