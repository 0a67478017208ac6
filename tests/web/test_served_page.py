"""The served page in headless Chromium. Each test also fails on a script's error, or on a request to anywhere else."""

import contextlib
import json
import os
import socket
import threading

import pytest
from browsing import CHROMIUM, chromium

import bidarena
from bidarena.policies.llm.narrator import Narrator

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect
uvicorn = pytest.importorskip("uvicorn", reason="needs the web extra")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")
from servers import client_of, make_app, post, serving  # noqa: E402

MARKUP = "</script><img src=x onerror=alert(1)>\"'{{7*7}}&amp;"
LOOKS = [(1280, "light"), (1280, "dark"), (360, "light"), (360, "dark")]


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)  # the page asks for news once a second, and the machine may be busy
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser):
    context, faults = browser.new_context(), []

    def open_page(address):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert not faults


@pytest.fixture
def serve():
    """Serves a market from a thread, which starts sooner than a process, and gives its address."""
    with contextlib.ExitStack() as running:

        def start(*arguments, **options):
            listener = running.enter_context(socket.create_server(("127.0.0.1", 0)))
            server = uvicorn.Server(uvicorn.Config(make_app(*arguments, **options), log_config=None))
            (thread := threading.Thread(target=server.run, args=([listener],), daemon=True)).start()
            running.callback(thread.join)
            running.callback(setattr, server, "should_exit", True)
            return f"http://127.0.0.1:{listener.getsockname()[1]}"

        yield start


@pytest.fixture
def look(request):
    """Wide and narrow, light and dark, nothing is wider than the page. With SCREENSHOTS=FOLDER, pictures go there."""

    def at(page):
        for width, scheme in LOOKS:
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")
            if folder := os.environ.get("SCREENSHOTS"):
                page.screenshot(path=f"{folder}/{request.node.name}/{width}-{scheme}.png", full_page=True)

    return at


def post_as(page, title, number):
    page.get_by_label("Title").fill(title)
    page.get_by_label("Title").press("Enter")
    expect(page.locator("#shown")).to_have_text(f"Task {number}: {title}")
    expect(page.locator("#shown")).to_be_focused()


def test_a_reload_back_and_a_second_tab_show_the_market_as_it_is(serve, visit, look):
    page = visit(address := serve())
    expect(page.get_by_text("Nothing is kept")).to_be_visible()
    page.get_by_label("slow_safe", exact=True).uncheck()
    post_as(page, MARKUP, 1)
    expect(page.locator("summary.bid")).to_have_count(4)
    expect(page.locator("#result .chart svg")).to_be_visible()
    page.get_by_label("Scorer").select_option("contract_net")
    expect(page.get_by_label("Weight of risk")).to_be_disabled()
    page.get_by_label("Weight of price").fill("0.5")
    post_as(page, "A parser", 2)

    page.get_by_role("link", name="Task 1").click()
    expect(page.locator(".rules")).to_contain_text("taskbounty scorer, with price × 0.9")
    expect(page.get_by_role("button", name="Reject")).to_have_count(0)
    page.go_back()
    expect(page.locator("#shown")).to_contain_text("Task 2")
    page.get_by_role("link", name="API").click()
    expect(page.get_by_role("heading", name="POST /run-ui")).to_be_visible()
    for arrive in (page.go_back, page.reload):
        arrive()
        expect(page.get_by_label("Weight of price")).to_have_value("0.5")
        expect(page.get_by_label("slow_safe", exact=True)).not_to_be_checked()
        expect(page.locator(".rules")).to_contain_text("contract_net scorer, with price × 0.5")
        expect(page.locator(".history a")).to_have_text(["Task 2 A parser", f"Task 1 {MARKUP}"])

    other = visit(address)
    other.get_by_label("Send straight to").select_option("cheap_risky")
    post_as(other, "From another tab", 3)
    expect(page.locator(".winner")).to_contain_text("cheap_risky")
    assert page.locator("img").count() == 0
    look(page)


def test_rating_from_a_stale_tab_changes_nothing_and_says_so(serve, visit):
    stale = visit(address := serve())
    post_as(stale, "Same", 1)
    stale.evaluate("Object.defineProperty(document, 'hidden', {value: true})")  # as a tab in the background is
    other = visit(address)
    other.get_by_label("in a new market").check()
    post_as(other, "Same", 1)
    stale.get_by_role("button", name="Reject").click()
    expect(stale.locator(".rating").get_by_role("alert")).to_contain_text("Nothing was rated")
    expect(stale.get_by_role("button", pressed=True)).to_have_count(0)
    expect(stale.get_by_role("row", name="premium").get_by_role("cell").nth(1)).to_have_text("1 of 1")


def test_after_a_rating_every_part_of_the_page_says_the_same(serve, visit, look):
    page = visit(serve())
    post_as(page, "A parser", 1)
    paid = page.locator(".sums .sum").all_inner_texts()
    expect(page.locator(".sums")).to_contain_text("75% → 83%")
    page.get_by_role("button", name="Reject").press("Enter")
    expect(page.get_by_role("button", name="Reject", pressed=True)).to_be_focused()
    expect(page.locator(".rating")).to_contain_text("against the referee's verdict")
    expect(page.locator(".job")).to_contain_text("The client rejected this work")
    expect(page.locator(".sums")).to_contain_text("75% → 50%")
    expect(page.get_by_role("row", name="premium")).to_contain_text("50%0 of 11 of 1")
    expect(page.locator(".history")).to_contain_text("you rejected")
    expect(page.get_by_text("After your 1 rating")).to_contain_text("67% of each self-reported confidence")
    assert page.locator(".sums .sum").all_inner_texts() == paid
    look(page)

    post_as(page, "A linter", 2)
    expect(page.locator(".rules")).to_contain_text("67% of each self-reported confidence")
    evidence = page.locator(".ranking details", has=page.locator("summary", has_text="premium"))
    expect(evidence).to_contain_text("93%self-reported; judged 79%")  # two thirds of 93%, and a third of 50%
    expect(evidence).to_contain_text("Track record50%")


def test_each_fault_is_at_its_field_in_the_pages_words_and_the_form_is_kept(serve, visit, look):
    page = visit(serve())
    faults = {
        "Title": (" ", "Give the task a title, of up to 2,000 characters."),
        "Acceptance criteria": ("", "List 1 to 100 criteria, each of up to 2,000 characters."),
        "Budget": ("0", "Give a budget from $1 to $100,000,000."),
        "Weight of price": ("-1", "Give price a weight from 0 to 1,000."),
        "Rounds": ("1.5", "Give a whole number of rounds, from 0 to 100."),
        "Seed": ("", "Give a whole number from 0, of up to 15 digits."),
    }
    usual = {label: page.get_by_label(label).input_value() for label in faults}
    for label, (value, _) in faults.items():
        page.get_by_label(label).fill(value)
    page.get_by_label("Deadline").press_sequentially("1e")
    for name in ("premium", "steady_mid", "slow_safe", "fast_good"):
        page.get_by_label(name, exact=True).uncheck()
    page.get_by_role("button", name="Post the task").click()
    expect(page.get_by_label("Title")).to_be_focused()
    for label, (value, words) in faults.items():
        expect(page.get_by_label(label)).to_have_accessible_description(words)
        expect(page.get_by_label(label)).to_have_value(value)
    expect(page.locator(".field", has_text="Deadline").get_by_role("alert")).to_contain_text("whole tenths")
    expect(page.locator("[name=bidders]").get_by_role("alert")).to_have_text("Tick at least two bidders.")
    look(page)

    for label, value in (usual | {"Deadline": ""}).items():
        page.get_by_label(label).fill(value)
    page.get_by_label("premium", exact=True).check()
    page.get_by_label("Send straight to").select_option("slow_safe")
    page.get_by_role("button", name="Post the task").click()
    expect(page.get_by_role("alert")).to_contain_text("Bidder slow_safe does not take part in this task")
    expect(page.get_by_label("Send straight to")).to_be_focused()


def test_bids_show_as_they_come_and_the_award_before_a_narrators_words(serve, visit, look):
    def slow(view):
        assert steps.acquire(timeout=60)
        return bidarena.Bid(200)

    def poet(prompt):
        assert may_speak.wait(60)
        return json.dumps({"text": "A fine bargain"})

    steps, may_speak = threading.Semaphore(1), threading.Event()
    page = visit(serve(policies=[slow], narrators=[Narrator(poet)]))
    for name in ("premium", "fast_good"):
        page.get_by_label(f"Policy of {name}").select_option("slow")
    page.get_by_label("Narrator").select_option("poet")
    page.get_by_role("button", name="Post the task").click()
    expect(page.locator("#so-far li")).to_have_text(["premium bids $200.00 in 5.5 days."])
    steps.release()
    expect(page.locator("summary.bid")).to_have_count(5)
    expect(page.get_by_text("Not yet awarded")).to_be_visible()
    steps.release(4)
    expect(page.get_by_text("has written 0 of 16 lines")).to_be_visible()
    expect(page.locator(".winner")).to_be_visible()
    page.locator("summary.bid").first.click()
    look(page)
    may_speak.set()
    expect(page.locator(".summary")).to_contain_text("A fine bargain")
    expect(page.locator(".evidence q").first).to_be_visible()


def test_an_open_page_notices_a_kill_and_goes_on_with_the_restarted_server(visit, look, tmp_path):
    with client_of("agora", ledger=tmp_path / "market.jsonl") as client:
        for number in range(11):
            post(client, title=f"Job {number + 1}")
    options = "--scenario", "agora", "--ledger", tmp_path / "market.jsonl"
    with serving(*options) as server:
        page = visit(server.address)
    expect(page.get_by_role("status")).to_contain_text("does not answer")
    page.get_by_role("button", name="Post the task").click()
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    with serving(*options, port=server.address.rpartition(":")[2]):
        post_as(page, "After the kill", 12)
        expect(page.get_by_role("status")).to_be_hidden()
        look(page)
        page.get_by_role("link", name="Earlier tasks").click()
        expect(page.locator(".history a")).to_have_text(["Task 2 Job 2", "Task 1 Job 1"])
