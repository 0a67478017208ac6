"""What the API gives. The names are TaskBounty's."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Record(BaseModel):
    """A bidder's public record, after a rating."""

    freelancerId: str
    trackRecord: float
    trust: float = Field(description="The share of its next claim that the scorer takes at face value")


class Task(BaseModel):
    id: str
    title: str
    budgetUsd: float
    acceptanceCriteria: list[str]


class Winner(BaseModel):
    freelancerId: str
    totalScore: float | None = Field(description="Null for a winner that made no bid")
    highlights: list[str]


class Referee(BaseModel):
    summary: str
    source: str = Field(description="template, model, or stand_in: the template, where a model failed")
    passed: bool | None = Field(description="At the winner's first delivery; null without an award")
    missedCriteria: list[str]
    disputed: bool
    paidUsd: float = Field(description="To the winner, and to any runner-up who took over")


class Terms(BaseModel):
    """Points. A term that the scorer lacks is 0, and any other that it has is added."""

    model_config = ConfigDict(extra="allow")

    price: float = 0
    eta: float = 0
    quality: float = 0
    risk: float = 0
    total: float


class RoundScore(Terms):
    round: int
    freelancerId: str


class Bid(BaseModel):
    freelancerId: str
    priceUsd: float
    etaDays: float
    confidence: float = Field(description="Self-reported")
    judgedConfidence: float = Field(description="What the scorer made of it")
    portfolioScore: float
    riskFlags: list[str]
    notes: str = Field(description="What came with its opening bid")
    score: Terms
    rank: int
    isWinner: bool


class Event(BaseModel):
    run_id: str
    seq: int
    type: str = Field(description="A ledger's type of event")
    ts: float = Field(description="Simulated seconds since the market opened, so that a run repeats exactly")
    round: int | None
    summary: str
    data: dict[str, Any] = Field(description="The ledger's fields, with money in cents")


class Answer(BaseModel):
    task: Task
    weights: dict[str, float]
    winner: Winner | None = Field(description="Null if there is no award")
    referee: Referee
    bids: list[Bid] = Field(description="The valid bids as they ended, best first")
    events: list[Event]
    scoreHistory: list[RoundScore]
