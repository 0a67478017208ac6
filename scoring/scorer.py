"""A scorer as the rest of the package holds it: a built-in formula with weights, or a user's function."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from bidarena.base.errors import InputError, unknown
from bidarena.base.inputs import Input, spelling
from bidarena.base.user_code.loading import code_hash
from bidarena.base.user_code.naming import name_of
from bidarena.base.user_code.portable import CarriesCode
from bidarena.base.user_code.shared_state import SharedState
from bidarena.scoring import entry
from bidarena.scoring.entry import ENTRY, FORMULA, MAX_TERMS, POINT
from bidarena.scoring.formulas import BASIS_POINT, score_bids

MAX_POINTS = 10_000
Weight = Annotated[float, Field(ge=0, le=1000)]


class Weights(Input):
    """Weights left out keep the scorer's own."""

    price: Weight | None = None
    eta: Weight | None = None
    quality: Weight | None = None
    risk: Weight | None = None


class Bids(NamedTuple):
    """What a user's scorer is given: arrays of shape (markets, bidders), in dollars and days."""

    price: NDArray[np.float64]
    budget: NDArray[np.float64]
    eta_days: NDArray[np.float64]
    deadline_days: NDArray[np.float64]
    confidence: NDArray[np.float64]
    portfolio: NDArray[np.float64]
    risk_flags: NDArray[np.float64]
    capacity: NDArray[np.float64]
    valid: NDArray[np.bool_]


ScoreFunction = Callable[[Bids], Any]


class Slopes(NamedTuple):
    """Points gained for one budget of price, one deadline of ETA, and one unit of each other input."""

    price: float
    eta: float
    confidence: float
    portfolio: float
    risk_flags: float


@dataclass(frozen=True)
class Scorer(CarriesCode):
    carried = "function"

    name: str
    summary: str
    formula: int
    terms: tuple[str, ...]
    weights: tuple[tuple[str, float], ...] = ()
    version: str = "1"
    function: ScoreFunction | None = None

    def weighted(self, weights: Weights) -> "Scorer":
        given = weights.model_dump(exclude_none=True)
        chosen = tuple((name, given.get(name, default)) for name, default in self.weights)
        return replace(self, weights=chosen)

    @functools.cached_property
    def slopes(self) -> Slopes:
        """Measured on a middling bid, so that the bond and the counteroffers follow whatever the formula is."""
        bids = _middling_bids(7)
        bids["judged_eta"][6] = _DEADLINE  # the longest ETA, for scorers that divide by it
        bids[1].price += _BUDGET // 10
        bids[2].judged_eta += 1.0
        bids[3].judged_confidence += 0.1
        bids[4].record.portfolio += 0.1
        bids[5].record.risk_flags += 1
        self.apply(bids, _BUDGET, _DEADLINE)
        gains = (bids["total"][1:6] - bids["total"][0]) / POINT * [10, 10, 10, 10, 1]
        return Slopes(*np.round(gains, 9).tolist())

    def fill(self, formula: Any) -> None:
        """Write this scorer into a `Formula` record."""
        self._fill_weights(formula)
        formula.price_slope = -self.slopes.price
        formula.grain = 2 * BASIS_POINT if self.formula == entry.AGORA else 0

    def _fill_weights(self, formula: Any) -> None:
        formula.formula = self.formula
        for name, weight in self.weights:
            formula[f"{name}_weight"] = weight

    def apply(self, bids: Any, budget: int, deadline: float) -> None:
        """Score one task's `Entry` records, without compiling anything."""
        if self.function is not None:
            self.call(bids[None], np.array([budget]), np.array([deadline]))
        formula = np.zeros(1, FORMULA)[0]
        self._fill_weights(formula)
        score_bids(formula, bids, budget, deadline)

    def call(self, bids: NDArray[Any], budget: NDArray[Any], deadline: NDArray[Any]) -> None:
        """Run a user's function on `Entry` records of shape (markets, bidders), and store its terms in them."""
        assert self.function is not None
        terms = _run(self.name, self.function, bids, budget, deadline)
        if tuple(terms) != self.terms:
            raise InputError(f"scorer {self.name} returned the terms {list(terms)} after {list(self.terms)}: keep them")
        total = np.zeros(bids.shape, np.int64)
        for index, term in enumerate(terms.values()):
            bids["terms"][..., index] = whole = np.rint(term * POINT).astype(np.int64)
            total += whole
        bids["total"] = total


_BUDGET, _DEADLINE = 100_000, 10.0
_TASKBOUNTY = (("price", 0.9), ("eta", 0.35), ("quality", 1.2), ("risk", 1.1))
_FOUR_TERMS = tuple(name for name, _ in _TASKBOUNTY)
SCORERS = {
    scorer.name: scorer
    for scorer in (
        Scorer("market", "TaskBounty's, with the ETA divided by the deadline", entry.MARKET, _FOUR_TERMS, _TASKBOUNTY),
        Scorer("taskbounty", "Weighted price, ETA, quality and risk", entry.TASKBOUNTY, _FOUR_TERMS, _TASKBOUNTY),
        Scorer("lowest_price", "The cheapest bid wins", entry.LOWEST_PRICE, ("price",)),
        Scorer(
            "contract_net",
            "Capability × free capacity, then price and ETA at small weights",
            entry.CONTRACT_NET,
            ("price", "eta", "fit"),
            (("price", 0.1), ("eta", 0.05), ("quality", 1.0)),
        ),
        Scorer(
            "agora",
            "Calibrated confidence less price and unreliability, in basis points",
            entry.AGORA,
            ("price", "confidence", "reliability"),
        ),
    )
}


def make_scorer(scorer: str | ScoreFunction | Scorer) -> Scorer:
    """A built-in scorer by name, or a user's function of `Bids` that returns a dict of up to four terms."""
    if isinstance(scorer, Scorer):
        return scorer
    if callable(scorer):
        return _from_function(scorer)
    if spelling(scorer) not in SCORERS:
        raise unknown("scorer", scorer, SCORERS)
    return SCORERS[spelling(scorer)]


def _from_function(function: ScoreFunction) -> Scorer:
    name = name_of(function)
    version, state = code_hash(function), SharedState(function)
    terms = _run(name, function, _middling_bids(2)[None], np.array([_BUDGET]), np.array([_DEADLINE]))
    scorer = Scorer(name, "A user's function", entry.CUSTOM, tuple(terms), (), version, function)
    _check_linear(scorer)
    state.leave_out_of_hashes()
    return scorer


def _check_linear(scorer: Scorer) -> None:
    """Counteroffers and second-score prices are exact only if every cent of a budget costs the same points."""
    slope, rng = scorer.slopes.price, np.random.default_rng(0)
    if slope > 0:
        raise InputError(f"scorer {scorer.name} gives a higher price a higher score: subtract the price")
    bids = _middling_bids(64).reshape(16, 4)
    for column in (bids["judged_confidence"], bids["record"]["portfolio"], bids["record"]["capacity"]):
        column[:] = rng.random(bids.shape)
    bids["judged_eta"] = rng.uniform(1, _DEADLINE, bids.shape)
    budget, deadline = rng.integers(_BUDGET // 10, _BUDGET, 16), np.full(16, _DEADLINE)
    without_price = []
    for _ in range(2):
        bids["price"] = rng.random(bids.shape) * budget[:, None]
        scorer.call(bids, budget, deadline)
        without_price.append(bids["total"] / POINT - slope * bids["price"] / budget[:, None])
    if not np.allclose(without_price[0], without_price[1], rtol=0, atol=1e-6):
        raise InputError(
            f"scorer {scorer.name} is not linear in price: use the price only as a constant × bids.price / bids.budget"
        )


def _middling_bids(count: int) -> NDArray[Any]:
    bids = np.zeros(count, ENTRY)
    bids["valid"], bids["price"], bids["judged_eta"], bids["record"]["capacity"] = True, _BUDGET // 2, _DEADLINE / 2, 1
    bids["judged_confidence"] = bids["record"]["portfolio"] = 0.7
    return bids


def _run(
    name: str, function: ScoreFunction, bids: NDArray[Any], budget: NDArray[Any], deadline: NDArray[Any]
) -> dict[str, NDArray[np.float64]]:
    valid = bids["valid"].copy()
    given = Bids(
        price=bids["price"] / 100,
        budget=np.repeat(budget[:, None] / 100, bids.shape[1], axis=1),
        eta_days=bids["judged_eta"].copy(),
        deadline_days=np.repeat(deadline[:, None], bids.shape[1], axis=1),
        confidence=bids["judged_confidence"].copy(),
        portfolio=bids["record"]["portfolio"].copy(),
        risk_flags=bids["record"]["risk_flags"].astype(float),
        capacity=bids["record"]["capacity"].copy(),
        valid=valid.copy(),
    )
    try:
        with np.errstate(all="ignore"):  # seats without a bid hold zeros
            returned = function(given)
        named = returned if isinstance(returned, Mapping) else {"score": returned}
        terms = {str(key): np.where(valid, np.asarray(term, float), 0.0) for key, term in named.items()}
    except (Exception, SystemExit) as error:
        raise InputError(f"scorer {name} failed: {type(error).__name__}: {error}") from error
    if not 1 <= len(terms) <= MAX_TERMS or "total" in terms:
        raise InputError(
            f"scorer {name} returned {list(terms)}: return 1 to {MAX_TERMS} terms, and leave out the total"
        )
    for key, term in terms.items():
        if term.shape != valid.shape or not np.abs(term).max() <= MAX_POINTS:
            raise InputError(f"scorer {name}: term {key!r} must hold a number within ±{MAX_POINTS:,} for each bid")
    return terms
