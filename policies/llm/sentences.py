"""What a language model is told of each of a scenario's fields. A test lists the fields that have no sentence."""

import numpy as np

from bidarena.envs.roles.exchanges import MAX_MESSAGE
from bidarena.envs.roles.hook import Hook
from bidarena.envs.scenario import Scenario
from bidarena.policies.llm.telling import Told, fill
from bidarena.scoring.entry import LOWEST_PRICE


def _mediator_asks(s: Scenario) -> str:
    if s.mediator == "taskbounty":
        return (
            "a counteroffer, which is a request and no promise. A day given costs 0.02 of confidence, a cut of over 10%"
            " costs 0.03, and standing at an ETA of 3 days or less earns a risk flag."
        )
    if isinstance(s.mediator, Hook):
        return "a counteroffer, which is a request and no promise."
    if s.weighted_scorer.slopes.price:
        return (
            "a counteroffer: the price that would lead if nobody else moved, or as near to it as the round allows."
            " If you lead, it is your own price."
        )
    return "asks for a day less."


def _cost_quantiles(s: Scenario) -> str:
    def shape(table: tuple[float, ...]) -> str:
        costs = np.interp(np.linspace(0, 1, min(len(table), 21)), np.linspace(0, 1, len(table)), table)
        shares = [fill("{cost:%}", cost=cost) for cost in costs]
        if len(shares) == 2:
            return f"uniform from {shares[0]} to {shares[1]}"
        return f"equally likely to lie in each of the {len(shares) - 1} gaps between {', '.join(shares)}"

    tested = "the bidder under test"
    names = [f"a bidder of skill {each.skill[0]:g}" if each.skill else "one bidder" for each in s.profiles]
    own = [
        (tested if seat == s.own_seat else name, s.profiles[seat].cost_distribution) for seat, name in enumerate(names)
    ]
    rest = tested if len(own) == s.own_seat == s.bidders - 1 else "any other bidder"
    tables = [*own, (rest if any(table for _, table in own) else "each bidder", s.cost_distribution)]
    told = "; ".join(f"for {name}, {shape(table)}" for name, table in tables if table)
    return "Costs are private. As shares of the budget, they are: " + told + "."


def _slots(s: Scenario) -> str:
    if s.own_seat < 0:
        return ""
    own = s.profiles[s.own_seat].slots if s.own_seat < len(s.profiles) else None
    return fill(" The bidder under test has {count:# slot}.", count=own or s.slots)


def _recorded(s: Scenario) -> str:
    redo = "Work that fails is redone at full cost" + " if there is another run" * (s.redo_share < 1)
    return (
        "A delivery is one of your recorded runs of the task. Your cost, days_needed and success_chance are only"
        " estimates: your own forecasts, or your averages over other tasks."
        f" {redo if s.redo_share else 'There is no redo'}. For work that never passes you are paid"
        " {failed_payout:%} of the price" + (", and the runner-up may get the task." if s.reassign else ".")
    )


_DISCLOSED = {
    "none": "you learn only whether you won",
    "winner": "everyone learns the price and the winner",
    "bids": "everyone learns the winner and every bid's price",
}


TOLD = {
    "rounds": Told(
        "Negotiation", "Opening bids are followed by {rounds:# round}, in which all bidders move at once.", place=1
    ),
    "days": Told(
        "Bids",
        lambda s: f"A task's days of work are uniform from {s.days[0]:g} to {s.days[1]:g}.",
        lambda s: s.days[0] < s.days[1] and s.tasks > 1 and not s.task_list,
        place=8,
    ),
    "task_interval": Told(
        "Bids",
        lambda s: "A task comes every {task_interval:# day}." if s.task_interval else "No slot frees again.",
        lambda s: s.can_be_busy,
        place=7,
    ),
    "cost_spread": Told(
        "Bids",
        lambda s: (
            "Each bidder's cost is private, drawn once, and uniform from {cost_base:%} to"
            + fill(" {high:%} of the budget.", high=s.cost_base + s.cost_spread)
        ),
        lambda s: (
            s.scorer.formula == LOWEST_PRICE
            and s.cost_spread
            and not (s.cost_distribution or s.fresh_costs)
            and not (s.profiles or s.cost_per_skill or s.cost_noise or s.effort_cost or s.criterion_cost)
        ),
        place=1,
    ),
    "slots": Told(
        "Bids",
        lambda s: "A job holds one of your slots until it is done, and with none free you are not asked." + _slots(s),
        lambda s: s.can_be_busy,
        place=6,
    ),
    "load_slowdown": Told(
        "Bids",
        "Each job held slows a new one by {load_slowdown:%}.",
        lambda s: s.load_slowdown and s.tasks > 1 and s.applies.eta,
    ),
    "effort_cost": Told("Bids", "Cost is proportional to 1 + {effort_cost:g} × effort².", place=4),
    "effort_effect": Told(
        "Bids",
        "The chance of failure is proportional to 1 − {effort_effect:g} × effort × (2 − effort).",
        lambda s: s.effort_effect and s.applies.failure,
        place=5,
    ),
    "failure_base": Told("Delivery", "Work always passes.", lambda s: not s.applies.failure, place=7),
    "scorer": Told("Award", "{formula}", place=2),
    "payment": Told(
        "Award",
        {
            "first_price": "The highest score wins, and is paid its price.",
            "second_score": "The highest score wins, and is paid the price at which it would have tied the"
            " runner-up, at most the reserve.",
        },
        place=1,
    ),
    "award": Told(
        "Award", {"thompson": "It is moved by a random draw around your track record."}, lambda s: s.applies.record
    ),
    "samples": Told(
        "Award",
        "The scorer sees the mean of {samples} deliveries simulated from your bid and your past punctuality.",
        lambda s: s.award == "monte_carlo" and (s.applies.record or s.applies.eta),
    ),
    "trust": Told(
        "Award",
        lambda s: (
            f"Judged confidence is {s.trust:g} × your confidence + {1 - s.trust:.6g} × track_record."
            if 0 < s.trust < 1
            else f"Judged confidence is your {'confidence' if s.trust else 'track_record'}."
        ),
        lambda s: (s.scorer.function or s.scorer.formula != LOWEST_PRICE) and not s.verified_effort,
        place=3,
    ),
    "bond": Told(
        "Delivery",
        "A failed first delivery also forfeits a bond, a share of the budget set by your confidence: {forfeits}.",
        lambda s: s.bond_rate and s.applies.failure,
        place=6,
    ),
    "mediator": Told(
        "Negotiation", lambda s: "The mediator gives you your rank and " + _mediator_asks(s), lambda s: s.rounds
    ),
    "max_concession": Told(
        "Negotiation",
        lambda s: (
            "In each you may take up to {max_concession:%} of the budget off your price"
            + (" and up to one day off your ETA, and change nothing else." if s.applies.eta else ".")
        ),
        lambda s: s.rounds,
        place=2,
    ),
    "duration_noise": Told(
        "Delivery",
        "Work takes your days_needed ± {duration_noise:%}.",
        lambda s: s.duration_noise and s.applies.eta and not s.outcomes,
        place=1,
    ),
    "usage_noise": Told("Delivery", "It costs what you expected ± {usage_noise:%}.", place=2),
    "late_fee": Told("Delivery", "Each day past your ETA costs you {late_fee:%} of the budget.", place=3),
    "redo_cost": Told(
        "Delivery",
        "Work that fails is redone, for {redo_cost:%} more of your cost.",
        lambda s: s.applies.failure and not s.outcomes,
        place=4,
    ),
    "failed_payout": Told(
        "Delivery",
        lambda s: (
            "If that fails too, you are paid {failed_payout:%} of the price"
            + (", and the runner-up may get the task." if s.reassign else ".")
        ),
        lambda s: s.applies.failure and not s.outcomes,
        place=5,
    ),
    "portfolio_rate": Told(
        "Record",
        "Your track_record follows the share of your first deliveries that pass. Each job moves your portfolio"
        " {portfolio_rate:%} of the way to the share of criteria that it meets.",
        lambda s: s.applies.record and s.tasks > 1,
    ),
    "flag_tasks": Told(
        "Record",
        lambda s: (
            "Being over {grace_days:# day} late, or "
            + ("never passing" if s.outcomes else "failing twice")
            + ", leaves a risk flag for the next {flag_tasks:# task}."
        ),
        lambda s: s.flag_tasks and s.applies.record and s.tasks > 1,
    ),
    "min_skill": Told("Routing", "Only bidders with a skill of {min_skill:g} or more are asked."),
    "routing": Told(
        "Routing",
        {
            "direct": "Unless it is high-risk, a task goes to the most skilled bidder at {posted:%} of the budget.",
            "auto": "Unless a task is high-risk, the most skilled bidder is asked first, on the fast path. It wins"
            " at once, at its own price, with a confidence of {fast_confidence:g} or more and a price of at most"
            " {posted:%} of the budget; otherwise its bid stands and the rest are asked.",
        },
    ),
    "min_bids": Told(
        "Routing",
        "With fewer than {min_bids:# valid bid}, there is no award.",
        lambda s: s.min_bids > 1 and s.fallback == "none",
    ),
    "fallback": Told(
        "Routing",
        {
            choice: "With fewer than {min_bids:# valid bid}, the task goes to "
            + taker
            + ", on its bid or else at {posted:%} of the budget."
            for choice, taker in [("default", "a default bidder"), ("round_robin", "each bidder in turn")]
        },
    ),
    "parts": Told(
        "Teams",
        'For a task of several parts your plan may be "single", or, while partners are free, a "sequential" or'
        ' "parallel" team. You pay the partners, and the outcome counts as yours.',
        lambda s: s.has_teams,
    ),
    "cost_distribution": Told(
        "Bids",
        _cost_quantiles,
        lambda s: s.cost_distribution or any(p.cost_distribution for p in s.profiles),
        place=1,
    ),
    "fresh_costs": Told("Bids", "Each bidder's cost is drawn anew for each task.", place=1),
    "kind_spread": Told(
        "Bids",
        "For each kind of task, all bidders' own costs are × one factor, within 1 ± {kind_spread:g}.",
        place=1,
    ),
    "common_cost": Told(
        "Bids",
        lambda s: fill(
            "Part of a task's cost is the same for everyone, and uniform from {low:%} to {high:%} of the budget.",
            low=s.common_cost[0],
            high=s.common_cost[1],
        ),
        lambda s: s.common_cost[1],
        place=1,
    ),
    "signal_noise": Told(
        "Bids",
        "Nobody knows that part. Each bidder's cost and break_even hold its own estimate of it, which is off by"
        " up to {signal_noise:%} of the budget either way.",
        place=1,
    ),
    "cost_bias": Told(
        "Bids",
        "Your cost and break_even are estimates. For each kind of task they are always off by the same unknown"
        " share, up to {cost_bias:%} of the true cost either way, and only your own jobs show it.",
        place=1,
    ),
    "skill_bias": Told(
        "Bids",
        "Your skill and success_chance are estimates. For each kind of task your skill is always off by the same"
        " unknown amount, up to {skill_bias:g} either way.",
        place=1,
    ),
    "bid_cost": Told(
        "Bids",
        "Making a bid costs you {bid_cost:%} of the budget, win or lose; break_even leaves that out.",
        place=1,
    ),
    "attendance": Told(
        "Bids",
        "Each bidder is there for a task with a chance of {attendance:%}; free_rivals is the share of your rivals"
        " that can bid.",
        lambda s: s.attendance < 1,
        place=1,
    ),
    "verified_effort": Told("Award", "The scorer checks your effort, and takes it as your judged confidence.", place=9),
    "disclosure": Told(
        "Award", lambda s: f"Afterwards, {_DISCLOSED[s.disclosure]}.", lambda s: s.disclosure != "price", place=9
    ),
    "outcomes": Told("Delivery", _recorded, place=0),
    "work": Told(
        "Delivery",
        "Your cost, days_needed and success_chance are only estimates, since the work is really done or judged.",
        lambda s: s.real_work,
        place=0,
    ),
    "talk": Told(
        "Negotiation",
        f"With each bid you may send the mediator a message of up to {MAX_MESSAGE} characters, which it answers."
        " No message changes a score.",
        lambda s: s.talk and s.rounds,
    ),
}
