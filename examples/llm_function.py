"""Any function from text to text can bid. This one stands in for a model, so that it runs without a server.

bidarena play --policies llm:function=examples/llm_function.py:reply,standard
"""

import json
import re


def reply(prompt: str) -> str:
    facts = dict(re.findall(r"^(\w+) = \$?([\d.]+)", prompt, re.MULTILINE))
    if "counteroffer" in facts:
        return json.dumps({"note": "My price stands.", "bid": None})
    bid = {
        "price": min(1.25 * float(facts["break_even"]), float(facts["reserve"])),
        "eta_days": min(1.2 * float(facts["days_needed"]), float(facts["deadline_days"])),
        "confidence": min(float(facts["success_chance"]), 0.99),
        "effort": 0.5,
    }
    return json.dumps({"note": "A quarter over break-even.", "bid": bid})
