from collections.abc import Sequence

from bidarena.evaluation.result_types import Difference, Interval, RouteLine, RoutesResult
from bidarena.evaluation.routes import AUCTION, BEST_AGENT, CORRECTED, DIRECT, FORECAST, ORACLE
from bidarena.reports import charts
from bidarena.reports.model import Figure, Report, Row, Section, Table
from bidarena.reports.wording import leads, number

MEANINGS = {
    DIRECT: "Direct routing takes the bidder that passes that kind of task most often.",
    BEST_AGENT: "The best agent has the highest net value over all kinds.",
    FORECAST: "The best forecast is the highest net value by the figures that bidders are told, or nobody at a loss.",
    CORRECTED: "The corrected forecast first takes off each bidder's usual error.",
    ORACLE: "Averages come from the other half of the tasks, and only the oracle sees a task's own runs.",
}
HINDSIGHT = "The highest of these is picked with hindsight. A task of which a bidder has no run counts as not done."
FEW_TASKS = "A figure has no interval where too few tasks differ from the rest: record more tasks."


def build(result: RoutesResult) -> Report:
    fields, lines = result["manifest"]["scenario"], _ranked(result["routes"])
    form, by_name = ",.3f" if fields["budget"] < 5 else ",.2f", {line["name"]: line for line in lines}
    auction, rival = by_name[AUCTION], result["best_rival"]

    def lead(name: str, gap: Difference | None) -> str:
        assert gap is not None
        return leads(name, gap, form).replace("episodes", "tasks")

    answer = f"An auction gives a net value of {number(auction['net_value']['mean'], form)} dollars a task, and"
    answer += f" {lead(f'the best other route, {rival},', result['auction_lead'])}."
    others = [lead(name, by_name[name]["auction_lead"]) for name in (DIRECT, BEST_AGENT) if name != rival]
    context = [f"It {' and '.join(others)}."]
    context.append(f"An oracle would give {number(auction['short_of_oracle']['mean'], form)} more.")

    values = [
        {"net value": _figure(line["net_value"], form), "auction's lead": _figure(line["auction_lead"], f"+{form}")}
        | {"short of oracle": _figure(None if line["name"] == ORACLE else line["short_of_oracle"], form)}
        for line in lines
    ]
    colours = [charts.colour(0) if name == AUCTION else charts.FAINT for name in by_name]
    chart = charts.intervals(list(by_name), [line["net_value"] for line in lines], "Dollars a task", colours)
    table = Table("routes", "route", list(map(Row, by_name, values)))
    meanings = [text for name, text in MEANINGS.items() if name in by_name]
    posted = min(fields["posted_price"], fields["reserve"])
    prices = (
        f"Every route but the auction pays the posted price, {posted:.0%} of the budget, which is arbitrary. If you own"
        " the agents, prices are only transfers, and net value is what counts."
    )
    money = [Row(line["name"], _work(line) | _prices(line, form)) for line in lines]
    alone = [
        Row(line["name"], {"net value": _figure(line["net_value"], form)} | _work(line))
        for line in _ranked(result["bidders"])
    ]
    parts = [
        Section("Net value: the work's value, less harm, less real cost", table, meanings, {"Net value.": chart}),
        Section("The work and the client's money", Table("client", "route", money), [prices]),
        Section("Each bidder alone", Table("bidders", "bidder", alone), [HINDSIGHT], detail=True),
    ]
    method = (
        f"Money is dollars a task, with 95% intervals over the table's {result['tasks']:,} tasks. In the auction"
        f" {result['manifest']['entrants'][0]} bids for all, in {result['episodes']:,} episodes from seed"
        f" {result['seed']}."
    )
    few = any(line["net_value"]["low"] is None for line in lines)
    title = f"Routes for {result['scenario']}"
    return Report(title, answer, method, parts, [*[FEW_TASKS] * few, _assumed(result, CORRECTED in by_name)], context)


def _assumed(result: RoutesResult, forecasts: bool) -> str:
    fields = result["manifest"]["scenario"]
    budget = "the table's" if "budget_usd" in fields["outcomes"] else f"{fields['budget']:,.15g} dollars (budget)"
    return (
        f"The answer rests on these fields, so set your own. A task's budget is {budget}. In budgets, finished work is"
        f" worth {fields['client_value']:g} (client_value), a failed first run does harm of {fields['failure_cost']:g}"
        f" (failure_cost), and a day of waiting {fields['day_cost']:g} (day_cost). Bidders are told"
        f" {'their forecasts' if forecasts else 'their averages, since the table has no forecasts'}."
    )


def _ranked(lines: Sequence[RouteLine]) -> list[RouteLine]:
    return sorted(lines, key=lambda line: (-line["net_value"]["mean"], line["name"] != ORACLE))


def _figure(value: Interval | None, form: str) -> Figure:
    """One that has no interval is a plain number, since the usual mark for that advises more episodes."""
    return Figure(value["mean"] if value and value["low"] is None else value, form, "")


def _work(line: RouteLine) -> dict[str, Figure]:
    return {"finished": Figure(line["finished"]["mean"], ".1%"), "real cost": Figure(line["cost"]["mean"], ",.3f")}


def _prices(line: RouteLine, form: str) -> dict[str, Figure]:
    return {"paid": Figure(line["paid"]["mean"], form), "surplus": _figure(line["surplus"], form)}
