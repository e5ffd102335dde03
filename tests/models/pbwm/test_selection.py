"""The basal ganglia pick actions: from a table or in a closed loop, with memory or without."""

import gymnasium
import numpy as np
import pandas
import pytest

import neurosim as ns
from neurosim import leabra
from neurosim.models import pbwm
from neurosim.models.pbwm import battery, choice_experiments
from neurosim.tasks.card_sorting import DIMENSIONS, CardSorting


def selector(states, actions):
    net = ns.Network("selector")
    pbwm.add_selection(net, [net.add(leabra.Input("State", states))], actions)
    return ns.Simulator(net, seed=1)


def test_a_table_of_right_answers_is_learned_from_reward():
    sim, table = selector(3, 3), {"State": np.eye(3), "Output": np.eye(3)[::-1]}
    assert sim.train(table, 1000, until_streak=100).attrs["converged"]
    assert list(sim.test(table)["choice"]) == [2, 1, 0]


def test_the_best_payoff_wins_among_what_is_offered():
    sim = selector(1, 3)
    sim.train({"State": np.ones(100), "payoff": [[-10, 30, 20]] * 100}, 10)
    offers = [None, [1, 0, 1], [1, 0, 0], [0, 0, 0], None]
    assert list(sim.test({"State": np.ones(5), "offered": offers})["choice"]) == [1, 2, 0, -1, 1]


def test_no_answer_is_a_wrong_answer():
    sim = selector(1, 2)
    scores = sim.run_trial({"State": [1], "offered": [0, 0], "Output": [0, 1]})
    assert (scores["choice"], scores["correct"], scores["error"]) == (-1, 0, 1)


def test_a_cortex_lets_the_basal_ganglia_learn_an_exclusive_or():
    rows = [(a, b) for a in (0, 1) for b in (0, 1)]
    a, b = np.transpose(rows)
    table = {"A": np.eye(2)[a], "B": np.eye(2)[b], "Output": np.eye(2)[a ^ b]}
    sim = ns.Simulator(pbwm.build_cortex({"A": 2, "B": 2}, 2, teacher="reward"), seed=1)
    assert sim.train(table, 1000, until_streak=100).attrs["converged"]
    sim.lesion("ActionThalamus")
    assert (sim.test(table)["choice"] == -1).all()


def test_a_memory_task_is_learned_from_right_and_wrong_alone():
    assert battery.tasks(seed=1, task="rule", teacher="reward").measures["converged"]


def test_a_reward_several_steps_ahead_is_found():
    lake = gymnasium.make("FrozenLake-v1", is_slippery=False)
    sim = selector((4, 4), 4)
    ns.run_episodes(sim, lake, 1500, observe="State", act="Output")
    assert ns.run_episodes(sim, lake, 1, observe="State", act="Output", learn=False)["reward"][0]


class Maze:
    """A cue says which way to turn at the end of a corridor, where it is no longer seen."""

    def reset(self, seed):
        rng = np.random.default_rng(seed)
        self.side, self.steps_left = int(rng.integers(2)), rng.integers(2, 6)
        return self.side, {}

    def step(self, action):
        self.steps_left -= 1
        ended = bool(self.steps_left < 0)
        return 2 + (self.steps_left == 0), float(ended and action == self.side), ended, False, {}


@pytest.mark.parametrize(("lesion", "least", "most"), [("none", 0.97, 1), ("pfc", 0.3, 0.7)])
def test_a_closed_loop_can_need_working_memory(lesion, least, most):
    net = pbwm.build_network({"View": 4}, 2, teacher="reward")
    pbwm.lesion(net, lesion)
    sim = ns.Simulator(net, seed=1)
    ns.run_episodes(sim, Maze(), 1500, observe="View", act="Output")
    test = ns.run_episodes(sim, Maze(), 100, observe="View", act="Output", learn=False)
    assert least <= test["reward"].mean() <= most


def test_dopamine_decides_between_choosing_a_and_avoiding_b():
    def bias(group):
        runs = [choice_experiments.selection(seed, group=group).measures for seed in range(12)]
        return pandas.DataFrame(runs).eval("choose_a - avoid_b").mean()

    assert bias("off") < -0.1 < bias("healthy") < 0.1 < bias("on")


def test_cards_are_judged_by_a_rule_that_changes_after_a_streak():
    table = CardSorting(cards=40, streak=3)
    (seen, _), guess, ended = table.reset(seed=1), 0, False
    while not ended:
        told, reward, *_ = table.step(seen[DIMENSIONS[guess % 3]].argmax())
        assert told["Verdict"] == [reward == 1, reward == 0] and told["feedback"] == 0
        guess += not reward
        seen, _, _, ended, _ = table.step(0)
    sorts = pandas.DataFrame(table.sorts)
    assert len(sorts) == 40 and sorts["category"].sum() >= 7
    after = sorts[sorts["category"].shift(fill_value=False)]
    assert after["perseverative"].all() and not after["right"].any()


def test_card_sorting_reports_each_deck():
    result = choice_experiments.card_sorting(seed=1, decks=3)
    assert list(result.log["epoch"]) == [1, 2, 3]
    assert 0.1 < result.measures["test_accuracy"] < 0.6
