from pathlib import Path
from typing import Annotated

import typer

from bidarena.base.errors import InputError
from bidarena.base.text import count
from bidarena.cli.options import ScenarioOption, SetOption, load_scenario
from bidarena.cli.terminal import say


def command(
    scenario: ScenarioOption = "taskbounty",
    settings: SetOption = None,
    ledger: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep the market here, and go on from what it holds.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="For each task that names none.")] = 42,
    policies: Annotated[
        list[str] | None,
        typer.Option("--policy", metavar="POLICY", help="Offer this beside the built-in ones; repeatable."),
    ] = None,
    narrators: Annotated[
        list[str] | None,
        typer.Option("--narrator", metavar="llm:KEY=VALUE,...", help="Offer this model to use_llm; repeatable."),
    ] = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Any but loopback lets others in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 picks a free one.")] = 8000,
    names: Annotated[
        list[str] | None, typer.Option("--allow-host", metavar="NAME", help="Answer to this name too; repeatable.")
    ] = None,
) -> None:
    """Post tasks to a market from a web page or a JSON API."""
    import ipaddress
    import signal
    import socket

    from bidarena.web import make_app  # first, since it names the extra if that is missing

    # isort: split
    import uvicorn

    from bidarena.cli.narrating import Narration

    game = load_scenario(scenario, settings)
    models = [narrator for spec in narrators or [] if (narrator := Narration(spec, game).narrator)]
    app = make_app(game, policies or [], models, [host, *(names or [])], ledger=ledger, seed=seed)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise InputError(f"cannot listen on {host}, port {port} ({error}): choose another --port or --host") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an ACK
    address, port = listener.getsockname()[:2]
    say(f"Open http://{f'[{address}]' if ':' in address else address}:{port}, or /docs for the API. Ctrl-C stops it.")
    tasks = count(app.state.shared.kept.market.tasks, "task")
    say(f"The market is kept in {ledger}, and has had {tasks}." if ledger else "Nothing is kept: see --ledger.")
    if not ipaddress.ip_address(address).is_loopback:
        say("There is no login: anyone who can reach this address can post tasks, and call the models that you named.")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # or Python would wait for a model that hangs before it exits
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=3)).run([listener])
