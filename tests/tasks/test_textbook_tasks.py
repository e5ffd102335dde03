import numpy as np
import pytest

import neurosim as ns
from neurosim.tasks import figures, mappings
from neurosim.tasks.paragraphs import bags, read_paragraphs
from neurosim.tasks.sentence_rules import Grammar
from neurosim.tasks.sentences import Sentences
from neurosim.tasks.sir import SIR1

RULES = """
Sentence {  // the first rule
    Who Saw Thing
}
Who {
    %80 Cat:A =Agent
    %20 Fox:A =Agent
}
Cat:A {
    'cat'
}
Fox:A {
    'fox'
}
Saw {
    =Action
    'saw'
}
Thing ? {
    Cat:A && !Fox:A || Fox:A && Cat:A {
        'batanim' =Patient=Bat
    }
    (Fox:A || Thing) && !Cat:A { 'hen' =Patient=Hen }
}
"""


@pytest.fixture
def written(tmp_path):
    def write(text):
        (tmp_path / "file.txt").write_text(text)
        return tmp_path / "file.txt"

    return write


def test_a_grammar_keeps_to_its_chances_and_conditions(written):
    grammar, rng = Grammar(written(RULES)), np.random.default_rng(0)
    drawn = [grammar.sentence(rng) for _ in range(500)]
    cat = (["cat", "saw", "batanim"], {"Agent": "Cat", "Action": "Saw", "Patient": "Bat"})
    fox = (["fox", "saw", "hen"], {"Agent": "Fox", "Action": "Saw", "Patient": "Hen"})
    assert drawn.count(cat) + drawn.count(fox) == 500
    assert 370 < drawn.count(cat) < 430


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rule"),
        ("A {\n'a'\n", "middle"),
        ("A {\nB\n}", "rule B"),
        ("A {\n}", "line 2"),
        ("A {\n%x 'a'\n}", "line 2"),
        ("A ? {\nA && {\n'a'\n}\n}", "no condition"),
        ("A {\nA\n}", "never ends"),
    ],
)
def test_a_faulty_grammar_is_refused(written, text, message):
    with pytest.raises(ns.ValidationError, match=message):
        Grammar(written(text)).sentence(np.random.default_rng(0))


def test_a_passive_sentence_starts_with_its_patient(written):
    task = Sentences(written(RULES), trials=6, passive=1)
    trials = task(np.random.default_rng(0))
    assert trials["word"].tolist() == ["start", "bat", "was", "saw", "by", "cat"]
    answers = [task.fillers[unit] for unit in trials["Filler"].argmax(axis=1)]
    assert answers == ["None", "Bat", "Bat", "Saw", "Saw", "Cat"]


def test_paragraphs_become_bags_of_words(written):
    paragraphs = read_paragraphs(written("Q: b a\nb\n \n\nc other\n"))
    assert paragraphs == [["b", "a", "b"], ["c", "other"]]
    assert bags(paragraphs, "abc").tolist() == [[1, 1, 0], [0, 0, 1]]
    with pytest.raises(ns.ValidationError, match="no words"):
        read_paragraphs(written("\n"))


def test_the_family_trees_have_hintons_questions():
    trees = mappings.family_trees()
    assert (trees.count, trees["Patient"].sum()) == (104, 112)
    fathers = trees.take((trees.labels == "A: girl") & (trees["Relation"][:, 0] == 1))
    assert mappings.FAMILY[fathers["Patient"].argmax()] == "father"


def test_all_figures_differ():
    sets = figures.digits()["Input"], figures.lines(2)["Input"], figures.stroke_figures()
    assert [ns.analysis.unique_patterns(each) for each in sets] == [10, 45, 20]


def test_with_one_store_a_recall_gives_the_last_item_stored():
    trials = SIR1()(np.random.default_rng(0))
    stored, recalled = (trials["Output"][trials["control"] == step] for step in ("S1", "R1"))
    assert len(recalled) > 10
    assert np.array_equal(stored[: len(recalled)], recalled)
