from typing import Annotated

import typer

from bidarena.cli.options import RunScenarioOption, SetOption, load_scenario, load_value
from bidarena.cli.run_options import AgainstOption, Request, VaryOption, comparison, parse_grid
from bidarena.evaluation.result_types import Summary


@comparison
def command(
    request: Request,
    vary: VaryOption = None,
    against: AgainstOption = None,
    scenario: RunScenarioOption = None,
    settings: SetOption = None,
    no_adapt: Annotated[bool, typer.Option("--no-adapt", help="Skip tuning bidders to each setting (15 s).")] = False,
) -> Summary:
    """Compare mechanisms: vary scenario fields over the same episodes, before and after bidders adapt."""
    from bidarena.evaluation.sweep import sweep
    from bidarena.policies.lookup import STANDARD

    grid = {field: [load_value(field, value) for value in values] for field, values in parse_grid(vary).items()}
    game = load_scenario(scenario, settings, [request["policies"], request["groups"]], against, grid)
    return sweep(grid, scenario=game, against=against or STANDARD, adapt=not no_adapt, **request)
