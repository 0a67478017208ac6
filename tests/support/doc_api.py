"""docs/api.md, from the signatures and docstrings of the public names. Run this file to write it again."""

import ast
import inspect
import operator
import re
import textwrap

from places import ROOT

import bidarena

PAGE = ROOT / "docs/api.md"
OPENING = """\
# Python API

<!-- `make golden` writes this page from the source. Edit the docstrings, or tests/support/doc_api.py. -->

This page lists every name that `import bidarena` gives you, with its docstring. Two kinds of argument recur:

- A `PolicyLike` is [any way to name a policy](policies.md), such as `"expert"`, a run's folder or your own function.
  Where several policies are wanted, it may be a list of these.
- A `ScenarioLike` is the name of a built-in [scenario](scenarios.md), the path of a TOML file, a dict of fields or a
  `Scenario`. A function that takes one also takes any field as a keyword, as in `parallel_env("market", bidders=8)`.
"""
GROUPS = {  # a heading, with its opening words, and its names and the methods that users call
    "Environments": (
        "[Interfaces](interfaces.md) describes these, and the ones that `gymnasium.make` and `make_vec` build.",
        "parallel_env env sb3_vec_env torchrl_env DiscreteActions DiscreteParallelActions BatchMarket BatchMarket.reset"
        " BatchMarket.step BatchMarket.observe BatchMarket.save BatchMarket.restore Lineup Lineup.act Lineup.step",
    ),
    "Scenarios": ("[Scenarios](scenarios.md) lists every field.", "make_scenario Scenario Scenario.to_dict"),
    "Writing a bidder": (
        "[Policies](policies.md) shows these in use, and lists the fields of a view.",
        "View Bid NoBid batched on_observations make_policy Policy Policy.join Policy.fingerprint",
    ),
    "Evaluating": (
        "These return plain dictionaries, which [Evaluation](evaluation.md) explains.",
        "evaluate tournament skills suite sweep routes tune tables",
    ),
    "Training": ("These need the `train` extra. [Training](training.md) explains them.", "train exploit from_sb3"),
    "Watching and recording": (
        "[The ledger](ledger.md) and [Pages](pages.md) describe the files that these write.",
        "play LedgerWrapper report",
    ),
    "Language models": (
        "[Language models](llm.md) lists the options that these take.",
        "LLMPolicy TextMarket TextMarket.reset TextMarket.step TextMarket.messages TextMarket.schema TextMarket.view"
        " LLMMediator LLMReferee",
    ),
    "Scoring bids": ("[Scoring](scoring.md) has the formulas, and the form of the bids.", "score Bids"),
    "Real work, referees and mediators": (
        "Your functions take and return these when they [fill a role](roles.md).",
        "Job Delivery Verdict StandingBid Counteroffer",
    ),
    "Errors": ("Both are kinds of `ValueError`.", "InputError PolicyError"),
}


def literal(value):
    text = repr(value).replace("'", '"')
    return text if len(text) < 30 else "..."


def signature(name, function):
    """With types as the source names them, which is shorter than what they stand for, and defaults by their values."""
    node = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    types = {each.arg: each.annotation for each in ast.walk(node.args) if isinstance(each, ast.arg)}
    parts = []
    for each in inspect.signature(function).parameters.values():
        if each.kind == each.KEYWORD_ONLY and "*" not in parts:
            parts.append("*")
        if each.name != "self":
            default = "" if each.default is each.empty else f" = {literal(each.default)}"
            parts.append(
                f"{'**' * (each.kind == each.VAR_KEYWORD)}{each.name}: {ast.unparse(types[each.name])}{default}"
            )
    returns = f" -> {ast.unparse(node.returns)}".replace("'", "").removesuffix(" -> None")
    one_line = f"{name}({', '.join(parts)}){returns}"
    return (
        one_line if len(one_line) <= 80 else "\n".join([f"{name}(", *(f"    {each}," for each in parts), f"){returns}"])
    )


def declaration(name, thing):
    """A function's or a constructor's signature, or a named tuple's fields with their comments."""
    if inspect.isfunction(thing):
        return signature(name, thing)
    if tuple in thing.__bases__:
        source = re.sub(r' *""".*?"""\n\n', "", inspect.getsource(thing), count=1, flags=re.S).strip()
        return re.sub(
            r"(\w+)(: .* = )[A-Z_]{2,}", lambda at: at[1] + at[2] + literal(thing._field_defaults[at[1]]), source
        )
    ours = getattr(thing.__init__, "__module__", "").startswith("bidarena")
    return signature(name, thing.__init__) if ours else f"class {name}"


def page():
    parts = [OPENING.strip()]
    for heading, (opening, names) in GROUPS.items():
        parts += [f"## {heading}", opening]
        for name in names.split():
            thing, level = operator.attrgetter(name)(bidarena), "####" if "." in name else "###"
            parts += [f"{level} `{name}`", f"```py\n{declaration(name, thing)}\n```", inspect.cleandoc(thing.__doc__)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
