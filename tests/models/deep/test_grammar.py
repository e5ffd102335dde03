from neurosim.models.deep.grammar import grammar


def test_it_learns_the_grammar():
    result = grammar(seed=0)
    assert result.log["accuracy"][0] < 0.8
    assert result.measures["converged"]
    assert result.measures["test_accuracy"] > 0.95
