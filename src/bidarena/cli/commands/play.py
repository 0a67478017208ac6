from pathlib import Path
from typing import Annotated

import typer

from bidarena.cli.options import JsonOption, ScenarioOption, SeedOption, SetOption, load_scenario
from bidarena.cli.terminal import quiet_stdout


def command(
    scenario: ScenarioOption = "market",
    settings: SetOption = None,
    seed: SeedOption = 0,
    policies: Annotated[
        str, typer.Option(metavar="POLICY,...", help="They take the seats in turn; `list` names them.")
    ] = "standard",
    ledger: Annotated[Path | None, typer.Option(metavar="FILE", help="Record the game in a new file.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with that file's game, on the same options.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Play one episode and show what happened."""
    from bidarena.cli.showing import JsonShow, TextShow
    from bidarena.playing import play

    show = JsonShow() if as_json else TextShow()
    with quiet_stdout():
        game = load_scenario(scenario, settings)
        story = play(game, policies, seed=seed, ledger=ledger, resume=resume, teller=show.teller)
    show.finish(story)
