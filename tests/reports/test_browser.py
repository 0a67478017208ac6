"""The pages in headless Chromium. Each test also fails on a script's error, or on a request to anywhere else."""

import re
from xml.etree import ElementTree

import pytest
from browsing import CHROMIUM, chromium
from test_pages import real_game
from test_report_pages import PLAY, make_run

import bidarena

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")

MARKUP = "</script><img src=x onerror=alert(1)>\"'{{7*7}}&amp;"
PHONE = {"viewport": {"width": 360, "height": 740}}
OVERFLOW = "document.documentElement.scrollWidth - innerWidth"
LONG = [f"experiments/2027-01-04/ppo_league_lr0.0003_batch4096_hidden128_seed_{seed}" for seed in range(12)]
CROWDS = ["many_bidders", "many_entrants", "many_runs", "many_settings", "many_skilled"]
SETTLED = """() => [...document.querySelectorAll(".chart")].every(
  (chart) => !chart.checkVisibility() || chart.drawnAt === chart.clientWidth)"""
UNREADABLE = """() => [...document.querySelectorAll(".chart > svg")].flatMap((svg) => {
  const frame = svg.getBoundingClientRect(), faults = [];
  const texts = [...svg.querySelectorAll("text")].filter((text) => text.textContent);
  const boxes = texts.map((text) => text.getBoundingClientRect());
  const shared = (a, b, from, to) => Math.min(a[to], b[to]) - Math.max(a[from], b[from]);
  boxes.forEach((box, at) => {
    const words = `${svg.ariaLabel} ${texts[at].textContent}`;
    if (shared(box, frame, "left", "right") < box.width - 1 || shared(box, frame, "top", "bottom") < box.height - 1)
      faults.push(`${words} is clipped`);
    if (boxes.slice(0, at).some((b) => shared(box, b, "left", "right") > 1 && shared(box, b, "top", "bottom") > 4))
      faults.push(`${words} overlaps`);
  });
  const { rows = [], columns = [], legend } = JSON.parse(svg.parentNode.dataset.chart);
  const names = [...rows, ...columns, ...legend.map((key) => key.name)];
  return [...faults, ...names.filter((name) => !texts.some((text) => text.textContent === name))];
}).concat([...document.querySelectorAll(".name")].filter((name) => name.scrollWidth > name.clientWidth + 1)
  .map((name) => `${name.textContent} is cut`))"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser):
    faults, pages = [], []

    def open_page(address, **options):
        pages.append(page := browser.new_page(**options))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        page.goto(address)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    odd = {"task_list": [{"title": MARKUP, "acceptance_criteria": [MARKUP, "x" * 300]}], "tasks": 30}
    odd |= {"name": MARKUP, "profiles": [{"name": MARKUP + "y" * 100}], "bidders": 5}
    bidarena.play("market", lambda view: bidarena.Bid(view.break_even, note=MARKUP), ledger=folder / "odd", **odd)
    bidarena.play(ledger=folder / "ledger")
    bidarena.play(ledger=folder / "real", **real_game(MARKUP))
    bidarena.play(ledger=folder / "long", tasks=1000, bidders=2, rounds=1)
    for kind, play in PLAY.items():
        play(episodes=1 if kind == "sweep" else 10, out=folder / kind)
    bidarena.play(ledger=folder / "many_bidders", bidders=12, tasks=3, profiles=[{"name": name} for name in LONG])
    groups = {name: [f"markup:margin=0.{10 + 3 * seed}"] for seed, name in enumerate(LONG)}
    bidarena.tournament(groups=groups, bidders=2, tasks=2, episodes=10, out=folder / "many_entrants")
    bidarena.skills(groups=groups, only="shading,job_choice", episodes=30, out=folder / "many_skilled")
    for seed, name in enumerate(LONG):
        (make_run(folder / "many_runs" / f"seed_{name[23:]}", rise=seed / 100) / "policy.npz").unlink()
    vary = {"scorer": ["market", "lowest_price", "agora"], "payment": ["first_price", "second_score"], "rounds": [0, 2]}
    bidarena.sweep(vary, tasks=2, episodes=10, out=folder / "many_settings")
    make_run(folder / "run", "sequential", baselines={MARKUP: 0.1})
    make_run(folder / "begun", curve=[], best=None, baselines={})
    return {each.name: bidarena.report(each, each.with_suffix(".html")).as_uri() for each in list(folder.iterdir())}


def settled(page):
    page.wait_for_function(SETTLED)
    return page


@pytest.mark.parametrize("name", ["ledger", "odd", "real", "run", "begun", *CROWDS, *PLAY])
def test_a_page_opens_with_its_answer_and_all_its_text_can_be_read_at_any_width(name, pages, visit):
    page = visit(pages[name], **PHONE)
    for width, scheme in (360, "light"), (390, "dark"), (1280, "light"), (1000, "dark"):
        page.set_viewport_size({"width": width, "height": 740})
        page.emulate_media(color_scheme=scheme)
        expect(settled(page).locator(".chart > svg").first).to_be_visible()
        expect(page.locator("h1 + .answer")).to_be_in_viewport()
        assert page.evaluate(OVERFLOW) <= 0 and page.evaluate(UNREADABLE) == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("name", ["many_bidders", "many_runs", "many_skilled"])
def test_twelve_series_have_twelve_colours(name, scheme, pages, visit):
    keys = settled(visit(pages[name], color_scheme=scheme)).locator("[aria-label=legend]").first.locator("path")
    colours = keys.evaluate_all("(keys) => keys.slice(0, 12).map((key) => getComputedStyle(key).stroke)")
    assert len(set(colours) - {"none"}) == 12


def test_the_late_filter_finds_just_the_tasks_that_paid_a_late_fee(tmp_path, visit):
    listed = [{"title": "Translate the latest template"}]
    story = bidarena.play(
        "agora", "freelancer", seed=1, tasks=40, reassign=True, task_list=listed, ledger=tmp_path / "game"
    )
    fees = {f"Task {task.task.task + 1}": [job.payout.late_fee > 0 for job in task.jobs] for task in story.tasks}
    assert [False, True] in fees.values(), "a runner-up alone is late"
    page = visit(bidarena.report(tmp_path / "game", tmp_path / "page.html").as_uri())
    page.get_by_label("Filter").fill("Late")
    found = page.locator(".task:not([hidden]) .title b").all_text_contents()
    assert found == [task for task, paid in fees.items() if any(paid)]
    page.get_by_label("Filter").fill("transl")
    expect(page.locator(".task:not([hidden])")).to_have_count(40)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_stands_out_in_both_schemes(scheme, pages, visit):
    page = visit(pages["ledger"], color_scheme=scheme)

    def luminance(name):
        colour = page.evaluate(f"(document.body.style.color = 'var(--{name})', getComputedStyle(document.body).color)")
        red, green, blue = (((int(part) / 255 + 0.055) / 1.055) ** 2.4 for part in re.findall(r"\d+", colour))
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05

    assert (luminance("paper") > 0.5) == (scheme == "light")
    for ink in ("ink", "muted", "accent", "good", "warn", "bad"):
        darker, lighter = sorted([luminance(ink), luminance("wash")])
        assert lighter / darker >= 4.5, ink


def test_users_text_stays_text_in_packed_tasks_and_charts_too(pages, visit):
    page = visit(pages["odd"])
    last = page.locator(".task").last
    last.locator("summary").click()
    expect(last.locator(".criteria li").first).to_contain_text(MARKUP)
    expect(last.locator("q").first).to_have_text(MARKUP)
    expect(page.locator(".chart svg").first).to_contain_text("</script><img")
    assert MARKUP in page.title() and page.locator("img").count() == 0


def test_the_keyboard_unfolds_a_losing_bid(pages, visit):
    page = visit(pages["ledger"])
    why = page.get_by_text("Why it lost").first
    expect(why).to_be_hidden()
    page.get_by_label("Filter").focus()
    for key in ("Tab", "Tab", "Tab", "Enter"):  # the task, its winner, the runner-up
        page.keyboard.press(key)
    expect(why).to_be_visible()


def test_a_thousand_tasks_filter_and_open_one_at_a_time(pages, visit):
    page = visit(pages["long"])
    page.get_by_label("Filter").fill("task 1000")
    task = page.locator(".task:not([hidden])")
    expect(task).to_have_count(1)
    assert task.locator(".phase").count() == 0
    task.locator("summary").press("Enter")
    expect(task.get_by_text("Referee's summary")).to_be_visible()


def test_a_saved_chart_stands_alone_and_is_dark_on_white_in_either_scheme(pages, visit):
    light = settled(visit(pages["tournament"])).locator('[data-title="Profit by cause."]').evaluate("standalone")
    page = visit(pages["tournament"], color_scheme="dark")
    with page.expect_download() as saving:
        page.get_by_label("Save as SVG: Profit by cause.").click()
    svg = saving.value.path().read_text("utf-8")
    assert saving.value.suggested_filename == "profit-by-cause.svg" and "var(" not in svg
    assert {"expert", "late fees"} <= set(ElementTree.fromstring(svg).itertext())
    assert svg == light and 'color="rgb(26, 32, 41)"' in svg and ElementTree.fromstring(svg)[0].get("fill") == "#fff"
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 28)")
