"""The routes."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse

import bidarena
from bidarena.base.errors import InputError
from bidarena.base.inputs import whole_number
from bidarena.base.text import printable
from bidarena.envs.ledger.schema import Event
from bidarena.envs.ledger.served.keeping import KeptMarket, WriteError
from bidarena.envs.ledger.served.market import Market
from bidarena.envs.ledger.served.posted import PostedTask
from bidarena.envs.ledger.served.request import (
    DEMO_SEED,
    MAX_SEED,
    FieldError,
    RatingRequest,
    Rounds,
    Seed,
    TaskRequest,
)
from bidarena.envs.scenario import Scenario, ScenarioLike, make_scenario
from bidarena.policies.llm.narrator import Narrator
from bidarena.policies.lookup import PolicyLike
from bidarena.reports.pages.templating import page
from bidarena.web import page as served
from bidarena.web.answer import answer
from bidarena.web.choices import Choices
from bidarena.web.guard import MAX_BODY, Guard
from bidarena.web.played import Played
from bidarena.web.shapes import Answer, Record
from bidarena.web.shared import SharedMarket


def make_app(
    scenario: ScenarioLike = "taskbounty",
    policies: PolicyLike = (),
    narrators: Sequence[Narrator] = (),
    hosts: Iterable[str] = (),
    *,
    ledger: str | Path | None = None,
    seed: int = DEMO_SEED,
) -> FastAPI:
    """An ASGI application. Requests may choose `policies` and `narrators`, and may call it by the names in `hosts`.

    It holds `ledger`, and goes on from what that has, until it shuts down. `seed` is for tasks that name none.
    """
    game = make_scenario(scenario)
    choices, example = Choices(game, policies, narrators), _demo_task(game).model_copy(update={"seed": seed})
    empty = Market.new(game, whole_number("seed", seed, 0, MAX_SEED))

    def play_alone(market: Market, request: TaskRequest) -> Any:
        events: list[Event] = []
        PostedTask(market, request).play(choices.seat(request), events.extend)
        return answer(Played(game, events))

    # So that no request waits for the engine to load or compile. A hook may do real work, so none is called for this.
    simulated = game.model_copy(update={hook.role.name: hook.role.built_in[0] for hook in game.hooks})
    play_alone(Market.new(simulated, seed), example)
    shared = SharedMarket(KeptMarket(empty, ledger), choices)

    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with contextlib.closing(shared.kept):
            yield

    # FastAPI's own pages of documentation load their scripts from the network.
    app = FastAPI(title="bidarena", version=bidarena.__version__, docs_url=None, redoc_url=None, lifespan=lifespan)
    app.state.shared = shared
    app.add_middleware(Guard, hosts=hosts)
    app.add_exception_handler(RequestValidationError, _refuse)
    app.add_exception_handler(InputError, _refuse)

    @app.post("/run-ui", response_model=Answer)
    async def post_a_task(
        posted: TaskRequest, wait: Annotated[bool, Query(description="For a model's words, if use_llm is set")] = True
    ) -> Any:
        """Play a task in the shared market, whose bidders carry their records and their jobs from the tasks before."""
        played = await run_in_threadpool(shared.post, posted)
        if wait and (rewording := shared.rewordings.get(played.id)):
            with contextlib.suppress(asyncio.CancelledError):  # a server that stops still answers what it committed
                while rewording.pending:  # which holds no thread, however many requests wait
                    await asyncio.sleep(0.02)
            rewording.put_into(played)
        return answer(played)

    @app.get("/tasks/{number}", response_model=Answer)
    def read_a_task(number: int) -> Any:
        """A task of the shared market again, counted from 1, with a model's words as far as they have come."""
        with shared.kept.still, shared.kept.trusted():
            if not 1 <= number <= shared.kept.market.tasks:
                raise HTTPException(404, f"there is no such task: the market has had {shared.kept.market.tasks:,}")
            return answer(shared.task(number))

    @app.post("/demo/run-ui", response_model=Answer)
    def run_the_demo(
        seed: Annotated[Seed, Query()] = DEMO_SEED, rounds: Annotated[Rounds, Query()] = game.rounds
    ) -> Any:
        """Play the demo task in a market of its own. The same seed gives the same answer."""
        return play_alone(empty, example.model_copy(update={"seed": seed, "rounds": rounds}))

    @app.post("/rate")
    def rate_the_award(rating: RatingRequest) -> Record:
        """Accept or reject the latest award's work, which calibrates the next task's claims."""
        market = shared.rate(rating)
        (record, _), trust = market.standings[market.winner_name], market.trust(market.episode["scorer"]["name"])
        return Record(freelancerId=market.winner_name, trackRecord=record.track_record, trust=trust)

    @app.get("/", response_class=HTMLResponse, include_in_schema=False)
    def home(task: int | None = None) -> str:
        with shared.kept.trusted():
            return served.home(shared, example, task)

    @app.get("/result", include_in_schema=False)
    def result(task: int | None = None, seen: str = "") -> Response:
        if seen == served.version(shared, task):
            return Response(status_code=204)
        with shared.kept.trusted():
            return HTMLResponse(served.result(shared, task))

    @app.get("/docs", response_class=HTMLResponse, include_in_schema=False)
    def docs() -> str:
        body = example.model_dump_json(exclude_unset=True, exclude={"seed"})
        return page("api.html", api=app.openapi(), example=body, limit=MAX_BODY)

    return app


def _demo_task(game: Scenario) -> TaskRequest:
    """The scenario's first task if it is written out, and otherwise TaskBounty's."""
    task = game.listed_task(0)
    if not (task and task.title and task.acceptance_criteria):
        task = make_scenario("taskbounty").task_list[0]
    fields = {"title": task.title, "acceptance_criteria": list(task.acceptance_criteria)}
    return TaskRequest.model_validate({**fields, "budget_usd": task.budget or game.budget})


def _refuse(request: Request, error: Exception) -> JSONResponse:
    """FastAPI's shape, without the input, which may be huge or not be valid JSON."""
    faults: Sequence[Any]
    if isinstance(error, RequestValidationError):
        faults = error.errors()[:20]
    elif isinstance(error, FieldError):
        faults = [{"loc": ("body", *error.place), "msg": str(error), "type": "value_error"}]
    elif isinstance(error, WriteError):
        return JSONResponse({"detail": printable(str(error))}, 507)
    else:  # a policy, a scorer or a model that was named at start-up has failed
        return JSONResponse({"detail": printable(str(error))}, 502)
    detail = [
        {
            "loc": [printable(part[:200]) if isinstance(part, str) else part for part in fault["loc"]],
            "msg": printable(fault["msg"].removeprefix("Value error, ")),
            "type": fault["type"],
        }
        for fault in faults
    ]
    return JSONResponse({"detail": detail}, 422)
