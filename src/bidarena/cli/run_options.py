"""What the commands that compare or train policies share."""

import contextlib
import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from bidarena.base.errors import InputError
from bidarena.cli.options import JsonOption, SeedOption, parse_value
from bidarena.cli.results import show_result
from bidarena.cli.terminal import progress_bar, quiet_stdout, say

AgainstOption = Annotated[
    list[str] | None, typer.Option(metavar="POLICY,...", help="Who takes turns at the other seats. [default: standard]")
]
VaryOption = Annotated[
    list[str] | None, typer.Option(metavar="KEY=VALUE,...", help="A scenario field and its values; repeatable.")
]
ResumeOption = Annotated[bool, typer.Option("--resume", help="Go on with the same command's run in --out.")]
DeviceOption = Annotated[str, typer.Option(metavar="NAME", help="Where torch trains: cpu, cuda, cuda:1, mps.")]
Request = dict[str, Any]
"""The shared options, as keywords for `evaluate` and its like."""


def parse_pairs(pairs: list[str] | None, option: str, form: str) -> dict[str, str]:
    table: dict[str, str] = {}
    for pair in pairs or []:
        key, _, value = (text.strip() for text in pair.partition("="))
        if not key or not value:
            raise InputError(f"{option} {pair}: write {option} {form}")
        if key in table:
            raise InputError(f"{option} {key} is given twice: keep one")
        table[key] = value
    return table


def parse_grid(vary: list[str] | None) -> dict[str, list[Any]]:
    """Commas part the values, except inside a list: `days=[1,2],[3,5]` has two. A model keeps its own options."""
    from bidarena.policies.lookup import split_policies

    grid = {}
    for key, text in parse_pairs(vary, "--vary", "KEY=VALUE,VALUE").items():
        values = parse_value(f"[{text}]")
        grid[key.lower()] = values if isinstance(values, list) else list(map(parse_value, split_policies(text)))
    return grid


@contextlib.contextmanager
def working(label: str, out: Path | None = None, kept: str = "") -> Iterator[Callable[[float, float], None]]:
    """Shows progress. If it is stopped once `out` holds a file named `kept`, it says how to go on."""
    try:
        with quiet_stdout(), progress_bar(label) as progress:
            yield progress
    except KeyboardInterrupt:
        if out is not None and any(out.rglob(kept)):
            print(f"Stopped. {out} keeps the work so far: repeat the command with --resume.", file=sys.stderr)
        raise


def comparison(command: Callable[..., Mapping[str, Any]]) -> Callable[..., None]:
    """Adds the shared options to a command that takes a `Request` and its own options, and shows what it returns."""

    def run(
        policies: Annotated[
            list[str] | None, typer.Argument(metavar="POLICY", help="Names, run folders or FILE.py:FUNCTION.")
        ] = None,
        group: Annotated[
            list[str] | None, typer.Option(metavar="NAME=POLICY,...", help="Training seeds of one method; repeatable.")
        ] = None,
        episodes: Annotated[
            int | None,
            typer.Option(metavar="N", help="Of each match. [default: 2000; suite 5000; 20 with an LLM; a skill's own]"),
        ] = None,
        seed: SeedOption = 0,
        workers: Annotated[int, typer.Option(metavar="N", help="Processors to use. The result stays the same.")] = 1,
        ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Play on a running Ray cluster.")] = None,
        out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the rows, summary and manifest.")] = None,
        resume: ResumeOption = False,
        why: Annotated[bool, typer.Option("--why", help="Also show the figures behind the result.")] = False,
        as_json: JsonOption = False,
        **own: Any,
    ) -> None:
        request: Request = {"policies": policies or [], "groups": parse_pairs(group, "--group", "NAME=POLICY,POLICY")}
        request |= {"episodes": episodes, "seed": seed, "workers": workers, "ray": ray, "out": out, "resume": resume}
        with working(command.__module__.rpartition(".")[2], out, "manifest.json") as progress:
            result = command(request | {"progress": progress}, **own)
        show_result(result, as_json, why)
        if out is not None and not as_json:
            say(f"Saved in {out}. `bidarena verify {out}` plays it again.")

    (_, *its_own), (*shared, _) = (inspect.signature(each).parameters.values() for each in (command, run))
    vars(run)["__signature__"], run.__doc__ = inspect.Signature([*its_own, *shared]), command.__doc__
    return run
