import runpy

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from numpy.testing import assert_allclose, assert_array_equal
from places import ROOT

import neurosim as ns
from neurosim import leabra

WIRING = {"observe": "Cue", "act": "Action", "show_outcome": True}


class Cued(gymnasium.Env):
    """One step. Cues and actions count from 1, and the action after the cue's number pays."""

    observation_space = action_space = Discrete(3, start=1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cue = self.np_random.integers(1, 4)
        return self.cue, {}

    def step(self, action):
        assert action in self.action_space
        return self.cue, 1.0 if action == self.cue % 3 + 1 else -0.5, True, False, {}


def agent(seed=0, actions=3):
    net = ns.Network("agent")
    leabra.add_actor_critic(net, [net.add(leabra.Input("Cue", 3))], actions)
    return ns.Simulator(net, seed)


def test_reward_teaches_the_actions_and_only_through_dopamine():
    intact, lesioned = agent(), agent()
    lesioned.lesion("dopamine")
    for sim in intact, lesioned:
        ns.run_episodes(sim, Cued(), 200, **WIRING)
    before = intact["CueToAction.wt"]
    assert (ns.run_episodes(intact, Cued(), 30, learn=False, **WIRING)["reward"] == 1).all()
    assert_array_equal(intact["CueToAction.wt"], before)
    assert not lesioned["CueToAction.wt"].any()


def test_dopamine_is_the_reward_less_its_prediction_and_comes_after_the_choice():
    sim = agent()
    recording = sim.record("dopamine", "Value.act", every="phase")
    log = ns.run_episodes(sim, Cued(), 40, **WIRING)
    dopamine, value = (recording[name].values.reshape(40, 4) for name in ("dopamine", "Value.act"))
    assert not dopamine[:, :3].any() and value[:, 2].any()
    assert_allclose(dopamine[:, 3], log["reward"] - value[:, 2], atol=1e-5)


def test_a_layer_with_no_answer_still_takes_one_of_the_actions():
    net = ns.Network()
    net.connect(net.add(leabra.Input("Cue", 3)), net.add(leabra.Target("Action", 3)), weights=0.0)
    net.add(ns.Signal("reward"))
    sim = ns.Simulator(net)
    log = ns.run_episodes(sim, Cued(), 20, learn=False, **WIRING)
    assert sim["Action.choice"] == -1 and set(log["reward"]) == {1, -0.5}


def test_episodes_carry_on_exactly_from_a_checkpoint(tmp_path):
    halted, straight = agent(), agent()
    ns.run_episodes(halted, Cued(), 10, **WIRING)
    halted.save(tmp_path / "agent.nsim")
    resumed = ns.load(tmp_path / "agent.nsim")
    ns.run_episodes(resumed, Cued(), 10, **WIRING)
    ns.run_episodes(straight, Cued(), 20, **WIRING)
    assert_array_equal(resumed["CueToAction.wt"], straight["CueToAction.wt"])


def test_functions_translate_observations_and_actions_and_long_episodes_are_cut():
    def observe(state):
        return {"Cue": (state / [1, 1, 8] + 1) / 2}

    def act(sim):
        return np.float32([sim["Action.choice"] - 1])

    env = gymnasium.make("Pendulum-v1")
    log = ns.run_episodes(agent(), env, 2, observe=observe, act=act, max_steps=5)
    assert log[["steps", "terminated"]].to_numpy().tolist() == [[5, False]] * 2
    assert (log["reward"] < 0).all()


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"action_space": Discrete(4)}, {}, r"Action has 3 units, but Discrete\(4\)"),
        ({"action_space": Box(0, 1)}, {}, "Give `act` a function"),
        ({"reset": lambda seed: (np.array([0, -0.5, 1]), {})}, {}, r"array in 0\.\.1"),
        ({"reset": lambda seed: (0, {})}, {}, "a number from 1 to 3"),
        ({"step": lambda action: (1, 0, True, {})}, {}, "older Gym"),
        ({"step": lambda action: (1, np.nan, True, False, {})}, {}, "reward has a missing"),
        ({}, {"reward": "rewards"}, "Did you mean 'reward'"),
        ({}, {"decide_after": "minis"}, "Did you mean 'minus'"),
    ],
)
def test_what_does_not_fit_is_refused(changes, options, message):
    env = Cued()
    vars(env).update(changes)
    with pytest.raises(ns.ValidationError, match=message):
        ns.run_episodes(agent(), env, 1, **WIRING, **options)


def test_the_example_learns_a_way_that_pays_only_at_its_end():
    example = runpy.run_path(str(ROOT / "examples" / "closed_loop.py"))
    successes, steps = example["cross_the_lake"](seed=1)
    assert successes[0] < 0.3 and successes[-1] > 0.9
    assert steps == 6


def test_an_observation_may_be_an_array_of_no_dimensions():
    boxed = gymnasium.wrappers.TransformObservation(Cued(), np.array, None)
    plain, wrapped = (ns.run_episodes(agent(), env, 10, **WIRING) for env in (Cued(), boxed))
    assert plain.equals(wrapped)
