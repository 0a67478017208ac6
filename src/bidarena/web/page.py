"""The served page: a form, and the market as it stands."""

from markupsafe import Markup

from bidarena.envs.engine.settle import net_profit
from bidarena.envs.ledger.served.request import TaskRequest
from bidarena.reports.pages.tasks import outcome, seat_colours, task_html
from bidarena.reports.pages.templating import fragment, page
from bidarena.web.choices import DEFAULT_POLICY
from bidarena.web.shared import SharedMarket

LISTED = 10  # tasks at a time


def home(shared: SharedMarket, example: TaskRequest, number: int | None) -> str:
    """The form holds the latest task and its rules, or else `example`."""
    market = shared.kept.market
    game, posted = market.scenario, TaskRequest.model_validate(market.request["body"]) if market.request else example
    weights = {name: dict(scorer.weighted(game.weights).weights) for name, scorer in market.scorers.items()}
    scorer = market.episode["scorer"]["name"] if market.episode else game.scorer.name
    return page(
        "market.html",
        served=True,
        result=result(shared, number),
        ledger=shared.kept.path,
        game=game,
        choices=shared.choices,
        default_policy=DEFAULT_POLICY,
        posted=posted,
        scorer=scorer,
        scorers=weights,
        weights=market.request.get("weights", weights[scorer]),
    )


def version(shared: SharedMarket, number: int | None) -> str:
    """It changes whenever `result` does."""
    words = [(each.written, each.pending) for each in list(shared.rewordings.values())]
    return f"{shared.kept.market.history} {len(shared.under_way)} {hash(tuple(words))} {number}"


def result(shared: SharedMarket, number: int | None) -> Markup:
    """The task of that number, or else the latest, with the standings and the tasks around it."""
    with shared.kept.still:
        seen, market, under_way = version(shared, number), shared.kept.market, list(shared.under_way)
        asked = number if number is not None and 1 <= number <= market.tasks else None
        last = market.tasks - (market.tasks - (asked or market.tasks)) // LISTED * LISTED
        listed = {each: shared.task(each) for each in range(last, max(last - LISTED, 0), -1)}
        bidding = asked is None and bool(under_way) and under_way[-1] is not market.accounts
        shown = shared.played(under_way) if bidding else listed.get(asked or last)
    if shown is None:
        return fragment("market_result.html", version=seen, shown=None)
    colours = seat_colours(shown.story, [score.seat for score in shown.task.ranking])
    return fragment(
        "market_result.html",
        version=seen,
        market=market,
        net_profit=net_profit,
        shown=shown,
        bidding=bidding,
        rewording=shared.rewordings.get(shown.id),
        task=task_html(shown.story, shown.task, list(shown.narration.values())),
        listed=[(each, played, outcome(played.task)) for each, played in listed.items()],
        colours={shown.story.names[seat]: colour for seat, colour in colours.items()},
    )
