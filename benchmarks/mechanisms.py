"""What the mechanisms do, by sweeps over the same episodes. Prints the last tables of docs/evaluation.md."""

import bidarena
from bidarena.cli.leaderboard import estimate

EPISODES = 10_000
CHEAPEST = {"scorer": ["market", "lowest_price"]}
CLIENT_QUESTIONS = [
    ("What does the cheapest bid cost?", CHEAPEST, {}),
    ("And with `bond=0 reassign=false client_value=5`?", CHEAPEST, {"bond": 0, "reassign": False, "client_value": 5}),
    ("Do sampled awards do better?", {"award": ["deterministic", "monte_carlo", "thompson"]}, {}),
    ("What does `auto` save in `agora`?", {"routing": ["auction", "auto", "direct"]}, {"scenario": "agora"}),
]
SCORERS = ["market", "taskbounty", "agora", "contract_net", "lowest_price"]
CHECKS = {"With the bond": {}, "Unchecked: `trust=1 bond=0`": {"trust": 1, "bond": 0}}


def client_table():
    print("| Question | Setting | Paid | Bidding cost | Passed first time | Finished | Surplus | Change in surplus |")
    print("|---|---|---|---|---|---|---|---|")
    for question, vary, rules in CLIENT_QUESTIONS:
        result = bidarena.sweep(vary, episodes=EPISODES, **rules)
        for index, setting in enumerate(result["settings"]):
            (line,) = setting["policies"]
            client, change = line["client"], line["vs_first_setting"]
            cells = [
                "" if index else question,
                f"`{setting['name']}`",
                f"{client['paid']['mean']:.2f}",
                f"{client['bidding_cost']:.2f}",
                f"{line['calibration']['passed']:.1%}",
                f"{client['success_rate']['mean']:.1%}",
                f"{client['surplus']['mean']:.2f}",
                estimate(change["surplus"], "+.2f") if change else "",
            ]
            print(f"| {' | '.join(cells)} |")


def overclaiming_table():
    print(f"| Scorer | {' | '.join(CHECKS)} |\n|---|---|---|")
    sweeps = [
        bidarena.sweep({"scorer": SCORERS}, "follower,follower:overclaim=1", episodes=EPISODES, **rules)["settings"]
        for rules in CHECKS.values()
    ]
    for scorer, *settings in zip(SCORERS, *sweeps, strict=True):
        gains = [estimate(setting["policies"][1]["vs_first_policy"], "+.2f") for setting in settings]
        print(f"| `{scorer}` | {' | '.join(gains)} |")


if __name__ == "__main__":
    client_table()
    print()
    overclaiming_table()
