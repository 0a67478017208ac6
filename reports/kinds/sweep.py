from collections.abc import Sequence
from typing import NamedTuple

from bidarena.base.text import count
from bidarena.evaluation.result_types import Adapted, Difference, Interval, Setting, SweepResult, SweptLine
from bidarena.reports import charts, sections
from bidarena.reports.lanes import lanes
from bidarena.reports.model import Figure, Report, Row, Section, Table
from bidarena.reports.wording import is_real, moves, number

SURPLUS = "Surplus an episode, in mean budgets"
PAIRED = "A change is from the first setting, paired, and corrected for the comparisons."
ADAPTED = "After adapting, every seat plays keen, with its parameters tuned to an equilibrium of the setting."
DEVIANT = (
    "A deviant is one bidder that is tuned again while the others stay: the less it gains, the nearer the equilibrium."
)


class Effect(NamedTuple):
    """What a setting does to one measure, compared with the first."""

    setting: Setting
    before: Difference
    after: Difference | None  # bidders adapt

    @property
    def final(self) -> Difference:
        return self.after or self.before

    @property
    def reverses(self) -> bool:
        return {self.before["verdict"], self.final["verdict"]} == {"better", "worse"}

    @property
    def clarity(self) -> tuple[bool, bool, bool]:
        return self.reverses, is_real(self.final), is_real(self.before)

    def rank(self) -> tuple[tuple[bool, ...], float]:
        return self.clarity, abs(self.final["mean"])


def build(result: SweepResult) -> Report:
    names = [setting["name"] for setting in result["settings"]]
    by_policy = list(zip(*(setting["policies"] for setting in result["settings"]), strict=True))
    parts, everything = [], []
    for index, lines in enumerate(by_policy):
        policy, colours = lines[0]["name"], [charts.colour(0)] * len(lines)
        bidder, client = [], []
        for name, line in zip(names, lines, strict=True):
            lead = {"less first policy": Figure(line["vs_first_policy"], "+.3f")} if index else {}
            bidder.append(Row(name, sections.earnings(line) | _change(line, "profit") | lead))
            side = sections.client(line)
            rest = {key: side[key] for key in ("paid", "success", "efficiency")}
            client.append(Row(name, {"surplus": side["surplus"]} | _change(line, "surplus") | rest))
            everything.append(line | {"name": f"{policy}, {name}"})
        profit = charts.intervals(names, [line["profit"] for line in lines], sections.PROFIT, colours)
        surpluses = [line["client"]["surplus"] for line in lines]
        surplus = charts.intervals(names, surpluses, SURPLUS, colours)
        as_bidder, in_market = f"{sections.label(lines[0])}, as a bidder", f"The client, with {policy} in the market"
        parts.append(Section(as_bidder, Table("profit", "setting", bidder, policy), (), {"Profit.": profit}))
        parts.append(Section(in_market, Table("surplus", "setting", client, policy), (), {"Surplus.": surplus}))
    if adapted := [setting["adapted"] for setting in result["settings"] if "adapted" in setting]:
        parts[:0] = _after_adapting(names, by_policy[0], adapted)
    parts += [*sections.causes(everything), sections.clients(everything)]
    title = f"{result['scenario']} against {', '.join(result['against'])}, by {', '.join(result['manifest']['vary'])}"
    report = sections.summarise(result, title, _answer(result["settings"]), parts, everything)
    return report._replace(method=f"{report.method} {PAIRED}")


def _after_adapting(names: list[str], before: Sequence[SweptLine], after: Sequence[Adapted]) -> list[Section]:
    bidder, client = [], []
    for name, old, new in zip(names, before, after, strict=True):
        profit = {"before": Figure(old["profit"]["mean"]), "after": Figure(new["profit"])}
        gain = {"a deviant gains": Figure(new["deviant_gain"], "+.3f")}
        bidder.append(Row(name, profit | _change(new, "profit") | gain))
        surplus = {"before": Figure(old["client"]["surplus"]["mean"]), "after": Figure(new["client"]["surplus"])}
        rest = {"paid": Figure(new["client"]["paid"]["mean"]), "harm": Figure(new["client"]["harm"])}
        client.append(Row(name, surplus | _change(new, "surplus") | rest))

    def chart(axis: str, old: Sequence[Interval], new: Sequence[Interval]) -> charts.Chart:
        return lanes(names, {f"Before, with {before[0]['name']}": old, "After bidders adapt": new}, axis)

    surpluses = chart(SURPLUS, *([each["client"]["surplus"] for each in side] for side in (before, after)))
    profits = chart(sections.PROFIT, *([each["profit"] for each in side] for side in (before, after)))
    return [
        Section(
            "The client's surplus, after bidders adapt",
            Table("adapted_surplus", "setting", client),
            [ADAPTED],
            {"Surplus, before and after.": surpluses},
        ),
        Section(
            "A bidder's profit, after bidders adapt",
            Table("adapted_profit", "setting", bidder),
            [DEVIANT],
            {"Profit, before and after.": profits},
        ),
    ]


def _change(line: SweptLine | Adapted, measure: str) -> dict[str, Figure]:
    return {"change": Figure((line["vs_first_setting"] or {}).get(measure), "+.3f", "")}


def _answer(settings: Sequence[Setting]) -> list[str]:
    """The clearest effect on the client and on a bidder, the clearer of them first."""
    first, *others = settings
    if not others:
        return [f"Only {first['name']} was played, so there is no change to measure."]
    policy, *rivals = (line["name"] for line in first["policies"])
    whose = {  # before bidders adapt, and after
        "surplus": ("the client's surplus" + f", with {policy} in the market," * bool(rivals), "it"),
        "profit": (f"{policy}'s profit", "a bidder's"),
    }
    effects = {measure: [_effect(setting, measure) for setting in others] for measure in whose}
    clearest = {measure: max(each, key=Effect.rank) for measure, each in effects.items()}
    said: list[str] = []
    for measure, effect in sorted(clearest.items(), key=lambda pair: pair[1].clarity, reverse=True):
        change = moves(whose[measure][0], effect.before)
        if effect.after:
            change += f" before bidders adapt, and {moves(whose[measure][1], effect.after)} after"
            fades = is_real(effect.before) and not is_real(effect.after)
            change += ": the effect reverses" * effect.reverses + ": the effect may not last" * fades
        opening = "The setting" if said else f"Compared with {first['name']}, the setting"
        said.append(f"{opening} {_changed(effect.setting, first)} {change}.")
        said += [_tally(effects[measure])] * (len(others) > 1)
    return [*said, *_unsettled(settings)]


def _effect(setting: Setting, measure: str) -> Effect:
    before, after = setting["policies"][0]["vs_first_setting"] or {}, setting.get("adapted", {}).get("vs_first_setting")
    return Effect(setting, before[measure], after[measure] if after else None)


def _changed(setting: Setting, first: Setting) -> str:
    changes = [f"{key}={value}" for key, value in setting["values"].items() if value != first["values"][key]]
    return " ".join(changes) or setting["name"]


def _tally(effects: Sequence[Effect]) -> str:
    up, down = (sum(each.final["verdict"] == verdict for each in effects) for verdict in ("better", "worse"))
    real = f"are {count(up, 'real rise')} and {count(down, 'real fall')}" if up or down else "none is surely real"
    adapted = " once bidders adapt" * bool(effects[0].after)
    return f"That is the clearest of {len(effects)} changes, among which {real}{adapted}."


def _unsettled(settings: Sequence[Setting]) -> list[str]:
    gains = {each["name"]: each["adapted"]["deviant_gain"] for each in settings if "adapted" in each}
    if not gains:
        return ["Bidders did not adapt to the settings here, and the changes may differ once they do."]
    if not (real := {name: gain["mean"] for name, gain in gains.items() if gain["verdict"] == "better"}):
        return []
    name = max(real, key=real.__getitem__)
    return [f"Bidders have not fully adapted: under {name}, a deviant still gains {number(real[name])}."]
