"""The docs' tables that come from the code. Run this file to write them again."""

import json
import re

from places import ROOT

from bidarena.envs.engine.features import FEATURES, HINDSIGHT, OBSERVED, RIVAL_FEATURES, every_observed
from bidarena.envs.ledger.schema import EVENTS
from bidarena.envs.scenario import BUILT_IN, Scenario, make_scenario
from bidarena.envs.scenarios.listings import ListedTask, Profile
from bidarena.policies.scripted.catalog import PARAMETERS, SCRIPTS, parameters_of
from bidarena.training.settings import RECIPES, Recipe, Settings, default_steps, make_recipe

DOCS = ROOT / "docs"
MARKED = re.compile(r"(<!-- generated: (\w+) -->\n)(?:\|.*\n)*")


def table(columns, rows):
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in [columns, ["---"] * len(columns), *rows])


def observation(first=0, last=40):
    rows = [
        (index, f"`{name}`", each.unit, each.scale, f"{each.low:g} to {each.high:g}", each.meaning)
        for index, (name, each) in list(enumerate(every_observed().items()))[first:last]
    ]
    return table(["#", "Name", "In a view", "Observed ÷", "Range", "Meaning"], rows)


def hindsight():
    return observation(len(OBSERVED), len(OBSERVED) + len(HINDSIGHT) + len(RIVAL_FEATURES))


def view():
    rows = [(f"`{name}`", each.unit, each.meaning) for name, each in FEATURES.items() if name not in every_observed()]
    return table(["Name", "In a view", "Meaning"], rows)


def scenarios():
    rows = [
        (f"`{name}`", each.bidders, each.tasks, each.rounds, f"`{each.scorer.name}`", each.summary)
        for name in BUILT_IN
        for each in [make_scenario(name)]
    ]
    return table(["Name", "Bidders", "Tasks", "Rounds", "Scorer", "What it is"], rows)


def fields():
    schema = Scenario.model_json_schema()["properties"]
    defaults = Scenario().to_dict() | {"hook_timeout": Scenario().hook_timeout}
    rows = []
    for name, field in schema.items():
        low, high = field.get("minimum", field.get("exclusiveMinimum")), field.get("maximum")
        limits = f"{low:,.10g} to {high:,.10g}" if high is not None else ", ".join(field.get("enum", []))
        default = "" if name == "summary" else f"`{json.dumps(defaults[name])}`"
        rows.append((f"`{name}`", default, limits, field["description"]))
    return table(["Field", "Default", "Values", "Meaning"], rows)


def profile(model=Profile):
    return table(["Key", "Meaning"], [(f"`{name}`", field.description) for name, field in model.model_fields.items()])


def task():
    return profile(ListedTask)


def scripts():
    rows = [
        (f"`{name}`", script.summary, ", ".join(parameters_of(name)) if name not in ("expert", "keen") else "see below")
        for name, script in SCRIPTS.items()
    ]
    return table(["Name", "How it bids", "Parameters"], rows)


def parameters():
    rows = [
        (f"`{name}`", f"{each.low:g} to {each.high:g}", "yes" * (name in parameters_of("expert")), each.meaning)
        for name, each in PARAMETERS.items()
    ]
    return table(["Parameter", "Range", "In `expert`", "Meaning"], rows)


def recipes():
    cases = {"`ppo`": ("ppo", "fixed", True), "without imitation": ("ppo", "fixed", False)}
    cases |= {"in self-play": ("ppo", "self_play", False), "in a league": ("ppo", "league", True)}
    cases |= {f"`{name}`": (name, "fixed", name == "a2c") for name in RECIPES if name != "ppo"}
    made = [
        make_recipe(
            Settings(scenario={}, mode=mode, algorithm=name, seed=0, steps=default_steps(name, mode, imitates, {})),
            imitates,
            {},
        ).model_dump(mode="json")
        for name, mode, imitates in cases.values()
    ]
    rows = [
        (f"`{key}`", *("" if each[key] is None else json.dumps(each[key]) for each in made))
        for key in Recipe.model_fields
    ]
    return table(["Key", *cases], rows)


def events():
    def listed(layout):
        names = [name for name in layout.keys if name != "task"]
        return ", ".join(f"`{name}`" + "?" * (name in layout.defaults) for name in names)

    rows = [
        (f"`{name}`", each.when, listed(each.fields) + f" [{listed(each.columns)}]" * bool(each.row))
        for name, each in EVENTS.items()
    ]
    return table(["`type`", "When", "Fields"], rows)


def refreshed(text):
    return MARKED.sub(lambda found: found[1] + globals()[found[2]](), text)


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(refreshed(page.read_text()))
