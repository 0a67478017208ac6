"""Time one peer and print its rate for each CPU-second. `peers.py` runs this in the peers' own virtual environment."""

import sys
import time

SECONDS = 1.0
BATCH = 4096


def best_rate(work, repeats=3, clock=time.process_time):
    """`work()` returns how much it did. The first call warms up."""
    work()
    rates = []
    for _ in range(repeats):
        done, start = 0, clock()
        while (spent := clock() - start) < SECONDS:
            done += work()
        rates.append(done / spent)
    return max(rates)


def jaxmarl(name, **options):
    """Agent-steps: jit and vmap, resets included, random actions drawn beforehand."""
    import jax
    import jaxmarl

    env = jaxmarl.make(name, **options)
    keys = jax.random.split(jax.random.PRNGKey(0), BATCH)
    actions = [
        {
            agent: jax.vmap(env.action_space(agent).sample)(jax.random.split(jax.random.PRNGKey(n * 99 + seat), BATCH))
            for seat, agent in enumerate(env.agents)
        }
        for n in range(8)
    ]
    step, state = jax.jit(jax.vmap(env.step)), jax.jit(jax.vmap(env.reset))(keys)[1]

    def work():
        nonlocal state
        for each in actions:
            observations, state, *_ = step(keys, state, each)
        jax.block_until_ready(observations)
        return len(actions) * BATCH * len(env.agents)

    return best_rate(work)


def mpe2():
    """Steps of the PettingZoo Parallel API."""
    from mpe2 import simple_spread_v4

    env = simple_spread_v4.parallel_env(N=5)
    actions = [{agent: env.action_space(agent).sample() for agent in env.possible_agents} for _ in range(25)]

    def work():
        env.reset()
        for each in actions:
            env.step(each)
        return len(actions)

    return best_rate(work)


def open_spiel():
    """Auctions among random bots, in C++ and without observations."""
    import pyspiel

    game = pyspiel.load_game("first_sealed_auction(players=5)")
    bots = [pyspiel.make_uniform_random_bot(player, player) for player in range(5)]

    def work():
        for seed in range(1000):
            pyspiel.evaluate_bots(game.new_initial_state(), bots, seed)
        return 1000

    return best_rate(work)


PEERS = {
    "simple_spread": lambda: jaxmarl("MPE_simple_spread_v3", num_agents=5, num_landmarks=5),
    "switch_riddle": lambda: jaxmarl("switch_riddle"),
    "mpe2": mpe2,
    "open_spiel": open_spiel,
}

if __name__ == "__main__":
    print(PEERS[sys.argv[1]]())
