import contextlib
import socket
import threading

import pytest
import uvicorn
from llm_games import steady
from llm_stub import sensible

from bidarena import InputError, TextMarket

GenericEnvClient = pytest.importorskip("openenv.core.generic_client").GenericEnvClient
from bidarena.policies.llm.openenv import TextEnvironment, create_app  # noqa: E402

GAME = {"scenario": "market", "opponents": steady, "tasks": 3}


@pytest.fixture(scope="module")
def connect():
    """OpenEnv's own client, to its own server on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(create_app(**GAME), log_level="warning"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield lambda: GenericEnvClient(base_url=f"http://127.0.0.1:{listener.getsockname()[1]}").sync()
        server.should_exit = True
        thread.join()


def test_two_clients_at_once_each_play_the_text_market_of_their_seed(connect):
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(connect()) for _ in range(2)]
        markets = [TextMarket(**GAME, chat=True) for _ in clients]
        results = [client.reset(seed=seed) for seed, client in enumerate(clients)]
        for seed, market in enumerate(markets):
            market.reset(seed)
        while not all(result.done for result in results):
            for place, (client, market) in enumerate(zip(clients, markets, strict=True)):
                for agent, prompt in market.prompts.items():
                    seen = results[place].observation
                    assert (seen["prompt"], seen["reply_schema"]) == (prompt, market.schema(agent))
                    reply = sensible(market.messages(agent))
                    results[place] = client.step({"reply": reply})
                    _, rewards, done, _ = market.step({agent: reply})
                    assert (results[place].reward, results[place].done) == (rewards[agent], done)
    assert all(market.returns["bidder_0"] for market in markets)


def test_an_invalid_reply_is_penalised_and_named(connect):
    with connect() as client:
        client.reset(seed=0, episode_id="mine")
        result = client.step({"reply": "no"})
        assert (result.reward, result.observation["fault"]["kind"]) == (-1, "bad_json")
        assert client.state() == {"episode_id": "mine", "step_count": 1}


def test_a_step_before_a_reset_gets_an_error_and_the_session_goes_on(connect):
    with connect() as client:
        with pytest.raises(RuntimeError, match=r"call reset\(\) first"):
            client.step({"reply": ""})
        assert "# Rules" in client.reset().observation["prompt"]


def test_an_episode_without_a_decision_ends_at_once_with_its_reward():
    seen = TextEnvironment(routing="direct", tasks=40).reset(seed=0)
    assert seen.done and seen.reward and not seen.prompt


def test_bad_settings_are_refused_before_any_client_comes():
    for settings in ({"taks": 3}, {"opponents": None}, {"sessions": 0}):
        with pytest.raises(InputError):
            create_app(**settings)
    with pytest.raises(InputError, match="server sets the scenario"):
        TextEnvironment().reset(tasks=3)
