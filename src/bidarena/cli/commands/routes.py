from pathlib import Path
from typing import Annotated

import typer

from bidarena.cli.options import JsonOption, ScenarioOption, SeedOption, SetOption, load_scenario
from bidarena.cli.results import show_result
from bidarena.cli.run_options import working
from bidarena.cli.terminal import say


def command(
    runs: Annotated[
        str | None, typer.Argument(metavar="FILE.csv", help="Recorded runs, unless the scenario names them.")
    ] = None,
    scenario: ScenarioOption = "market",
    settings: SetOption = None,
    policy: Annotated[
        str, typer.Option("--policy", metavar="POLICY", help="How every bidder bids in the auction.")
    ] = "builtin:expert",
    episodes: Annotated[int | None, typer.Option(metavar="N", help="[default: 20,000 auctions' worth]")] = None,
    seed: SeedOption = 0,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the summary and manifest.")] = None,
    why: Annotated[bool, typer.Option("--why", help="Also show each bidder alone.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Compare an auction with simpler routing, on your recorded runs."""
    from bidarena.evaluation.routes import routes

    game = load_scenario(scenario, [*(settings or []), *[f"outcomes={runs}"] * bool(runs)])
    with working("routes") as progress:
        result = routes(None, game, policy, episodes, seed, out=out, progress=progress)
    show_result(result, as_json, why)
    if out is not None and not as_json:
        say(f"Saved in {out}. `bidarena verify {out}` plays it again.")
