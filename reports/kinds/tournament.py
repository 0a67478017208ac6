from bidarena.evaluation.result_types import Game, TournamentResult
from bidarena.reports import charts, sections
from bidarena.reports.answers import ahead_of
from bidarena.reports.model import Figure, Report, Row, Section, Table
from bidarena.reports.wording import estimate, number

OWN_SEAT = "Profits are those at the scenario's own_seat. If the other seats differ from it, the mix is no equilibrium."


def build(result: TournamentResult) -> Report:
    lines, pairs = result["policies"], result["differences"]
    leads = {pair["first"]: pair for pair in reversed(pairs)}
    over_next = [{"lead over next": Figure(leads.get(line["name"]), "+.3f", "")} for line in lines]
    names, grid = result["cross_play"]["names"], result["cross_play"]["profit"]
    chart = charts.heat_map(names, names, grid, "Every opponent plays")
    matrix = sections.means("cross_play", lines, names, grid)
    gaps = [Row(pair["first"], {"other": pair["second"], "difference": Figure(pair, "+.3f")}) for pair in pairs]
    corrected = [f"Differences are paired, and corrected for {len(pairs)} comparisons."] * (len(pairs) > 1)
    parts = [
        sections.leaderboard(lines, over_next, "Every other seat draws one of the entrants.", *corrected),
        Section(
            "Cross-play: the row's profit when every opponent plays the column", matrix, (), {"Cross-play.": chart}
        ),
        _equilibrium(result["game"]),
        Section("Every pair", Table("pairs", "policy", gaps), corrected, detail=True),
        *sections.causes(lines),
        sections.clients(lines),
    ]
    top = lines[0]
    lead = ahead_of({pair["second"]: pair for pair in pairs[: len(lines) - 1]})
    answer = f"{sections.label(top)} earns the most, {number(top['profit']['mean'])}, and {lead}."
    report = sections.summarise(result, f"{result['scenario']} in mixed line-ups", [answer], parts, lines)
    fixed = result["manifest"]["scenario"].get("own_seat", -1) >= 0
    return report._replace(notes=[*[OWN_SEAT] * fixed, *report.notes])


def _equilibrium(game: Game) -> Section:
    rows = [
        Row(name, {"share": Figure(share, ".1%"), "regret": Figure(game["regret"][name])})
        for name, share in game["equilibrium"].items()
    ]
    sentences = ["Regret is what a lone bidder loses by playing that policy instead of this mix."]
    if not game["exact"]:
        sentences.append("This is approximate: it takes the opponents to make one draw from the mix for them all.")
    if others := game["pure_equilibria"][1:]:
        sentences.append(f"Also an equilibrium: everyone playing {' or '.join(others)}.")
    title = f"A symmetric equilibrium, in which a bidder earns {estimate(game['profit'])}"
    return Section(title, Table("equilibrium", "policy", rows), sentences)
