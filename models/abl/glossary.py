"""The words that the reports of ABL's experiments explain to a newcomer."""

TERMS = {
    "ABL": "attentionally biased learning: a classifier that learns one sample at a time, and adds "
    "a category when none of those that it has will do",
    "class": "one of the possible answers",
    "category": "a unit that responds to samples that are alike, and predicts their class. A class "
    "may need many.",
    "categories": "how many of them a run ended with",
    "feature map": "a row of units that shows one measured value as a lump of activity",
    "vigilance": "a signal (ρ) that rises while the prediction is wrong. It shifts activity from "
    "specialists, which respond to a narrow range of values, to generalists.",
    "resonance": "a signal that becomes 1 once the right class is predicted well enough, and so "
    "ends the search. Without it, a new category is added.",
}
