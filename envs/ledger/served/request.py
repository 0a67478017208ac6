"""What a client may ask of a served market. The names are TaskBounty's."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from bidarena.base.errors import InputError
from bidarena.envs.engine.state import MAX_CRITERIA
from bidarena.envs.scenarios.fields import MAX_BIDDERS, MAX_ROUNDS, MAX_TASKS
from bidarena.envs.scenarios.listings import Budget, Days
from bidarena.scoring.scorer import Weights

DEMO_SEED, MAX_SEED = 42, 2**53 - 1  # JavaScript rounds a larger number
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
Seed = Annotated[int, Field(ge=0, le=MAX_SEED)]
Rounds = Annotated[int, Field(ge=0, le=MAX_ROUNDS)]


class FieldError(InputError):
    """A request's field is well formed, but this server cannot take it."""

    def __init__(self, place: tuple[str, ...], fault: object) -> None:
        super().__init__(str(fault))
        self.place = place


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True)


class TaskRequest(Body):
    """A task, and the rules for it. What is left out is the scenario's."""

    title: Text
    acceptance_criteria: list[Text] = Field(min_length=1, max_length=MAX_CRITERIA)
    budget_usd: Budget
    deadline_days: Days | None = Field(None, multiple_of=0.1, description="The longest valid ETA, in whole tenths")
    high_risk: bool = Field(False, description="Forces an auction")
    weights: Weights | None = Field(None, description="Any of price, eta, quality and risk")
    scorer: Text | None = Field(None, description="A built-in scorer")
    seed: Seed = Field(DEMO_SEED, description="The server's --seed by default")
    rounds: Rounds | None = Field(None, description="Of negotiation")
    routing: Literal["auction", "direct", "auto"] | None = None
    direct_to: Text | None = Field(None, description="A bidder that gets the task at the posted price, without bids")
    bidders: dict[Text, Text] | None = Field(
        None, min_length=2, max_length=MAX_BIDDERS, description="Who takes part: each bidder's name, and its policy"
    )
    use_llm: bool = Field(False, description="A model rewords the notes and the summary; it decides nothing")
    model: Text | None = Field(None, description="One of the narrators named at start-up; the first by default")
    tasks_left: int | None = Field(
        None, ge=1, le=MAX_TASKS, description="Told to the bidders, this task included; by default no end is in sight"
    )
    new_market: bool = Field(False, description="Forget the earlier tasks first")


class RatingRequest(Body):
    """The client's word on the latest award. It takes the referee's place in the track record, and nowhere else."""

    task_id: Text = Field(description="The answer's task.id")
    accepted: bool
