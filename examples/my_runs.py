"""Which way of routing suits some recorded runs, and how that depends on what a failure costs.

python examples/my_runs.py [FILE.csv]
"""

import sys
from pathlib import Path

import bidarena

RUNS = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("runs.csv")

for failure_cost in (0, 0.5, 1.1):
    result = bidarena.routes(RUNS, failure_cost=failure_cost)
    values = ", ".join(f"{line['name']} {line['net_value']['mean']:.2f}" for line in result["routes"])
    print(f"failure_cost = {failure_cost}: {values}")
    print(f"  The auction beside {result['best_rival']}: {result['auction_lead']['verdict']}")
