from bidarena.evaluation.result_types import TuningResult
from bidarena.reports.model import Figure, Report, Row, Section, Table
from bidarena.reports.sections import UNITS
from bidarena.reports.wording import leads, moves, number

DEVIANT = (
    "A deviant is one bidder whose parameters are searched again while the others' stay. Its gain is a lower bound, and"
    " is near zero once the search has settled."
)


def build(result: TuningResult) -> Report:
    against, gain = ", ".join(result["against"]) or "its own copies", result["deviant_gain"]
    none = Figure(None, absent="")
    rows = [
        Row("before", {"profit": Figure(result["before"]), "change": none}),
        Row("after", {"profit": Figure(result["after"]), "change": Figure(result["change"], "+.3f")}),
        Row("deviant", {"profit": Figure(result["after"]["mean"] + gain["mean"]), "change": Figure(gain, "+.3f")}),
    ]
    answer = f"Tuning {moves('its profit', result['change'])}, to {number(result['after']['mean'])}."
    settled = f"A deviant {leads('the tuned script', gain)}."
    method = f"Episodes: {result['episodes']:,}, unseen in tuning, from seed {result['seed']}. {UNITS}"
    parts = [Section("Profit, and its change from the row above", Table("tuning", "parameters", rows), [DEVIANT])]
    title = f"{result['script']} in {result['scenario']}, against {against}"
    return Report(title, answer, method, parts, context=[settled])
