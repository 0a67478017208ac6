from pathlib import Path
from typing import Annotated

import typer

from bidarena.base.errors import InputError
from bidarena.cli.options import JsonOption, load_function
from bidarena.cli.run_options import working
from bidarena.cli.terminal import print_json, say


def command(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A ledger, or a folder of results.")],
    policies: Annotated[
        list[str] | None,
        typer.Option("--policy", metavar="SPEC", help="Code or a model that a folder's results used; repeatable."),
    ] = None,
    scorer: Annotated[
        str | None, typer.Option(metavar="FILE.py:NAME", help="Your own scorer, if the run used one.")
    ] = None,
    hooks: Annotated[
        list[str] | None,
        typer.Option("--hook", metavar="FILE.py:NAME", help="A mediator or batched hook that a folder's results used."),
    ] = None,
    workers: Annotated[int, typer.Option(min=1, metavar="N", help="Processes, for a folder.")] = 1,
    as_json: JsonOption = False,
) -> None:
    """Derive a ledger or a folder of results again. A difference exits 1."""
    if path.is_dir():
        return _verify_folder(path, policies or [], scorer, hooks or [], workers, as_json)
    if policies or hooks:
        option, own = ("--policy", "bids") if policies else ("--hook", "hooks' answers")
        raise InputError(f"{option} is for a folder of results, and {path} is not one: a ledger holds its own {own}")
    from bidarena.envs.ledger.verify import verify_ledger

    with working("verify") as progress:
        result = verify_ledger(path, load_function(scorer), progress)
    if as_json:
        print_json(result._asdict())
    elif result.ok:
        say(f"Verified {path}: all {result.lines:,} lines follow from the settings and the bids", "bold")
        say(f"Last hash {result.hash}")
    else:
        say(f"{path} differs at line {result.line}: {result.difference}", "bold")
    raise typer.Exit(0 if result.ok else 1)


def _verify_folder(
    path: Path, policies: list[str], scorer: str | None, hooks: list[str], workers: int, as_json: bool
) -> None:
    """`scorer` is `FILE.py:NAME`; for a sweep of several, those joined by commas."""
    from bidarena.evaluation.stored.verify import verify_folder
    from bidarena.policies.lookup import split_policies

    named = split_policies(scorer) if scorer else []
    with working("verify") as progress:
        specs = [spec for each in policies for spec in split_policies(each)]
        scorers, functions = list(map(load_function, named)), list(map(load_function, hooks))
        result = verify_folder(path, specs, scorers, workers, progress, functions)
    if as_json:
        print_json(result)
    elif result["verified"]:
        say(f"Verified: {result['auctions']:,} auctions, played again, give the same rows and summary.", "bold")
        say(f"Digest {result['digest']}")
        for note in result["notes"]:
            say(f"Note: {note}")
    else:
        say(f"{path} does not verify:", "bold")
        for fault in result["faults"]:
            say(f"- {fault}")
        if other := result["other_versions"]:
            say(f"It was made with {', '.join(f'{name} {version}' for name, version in other.items())}.")
    if not result["verified"]:
        raise typer.Exit(1)
