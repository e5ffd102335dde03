"""Dopamine teaches a network to cross Gymnasium's frozen lake. Needs `pip install gymnasium`."""

import gymnasium

import neurosim as ns
from neurosim import leabra


def cross_the_lake(seed: int) -> tuple[list[float], float]:
    lake = gymnasium.make("FrozenLake-v1", is_slippery=False)  # the only reward is at the goal
    net = ns.Network("lake")
    one_of_16 = leabra.ExpectedActivity(initial=1 / 16, fixed=True)
    place = net.add(leabra.Input("Place", (4, 4), expected=one_of_16))
    leabra.add_actor_critic(net, [place], actions=4)

    sim = ns.Simulator(net, seed=seed)
    wiring = {"observe": "Place", "act": "Action", "show_outcome": True}
    blocks = [ns.run_episodes(sim, lake, 100, **wiring)["reward"].mean() for _ in range(6)]
    return blocks, ns.run_episodes(sim, lake, 1, learn=False, **wiring)["steps"].item()


if __name__ == "__main__":
    successes, steps = cross_the_lake(seed=1)
    print("Reached the goal, per 100 episodes:", *(f"{share:.0%}" for share in successes))
    print(f"Without exploring, an episode now takes {steps} steps. The shortest way has 6.")
