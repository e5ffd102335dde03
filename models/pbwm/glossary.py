"""The words that the reports of PBWM's experiments explain to a newcomer."""

CHOICE = {
    "basal ganglia": "brain structures that weigh a Go pathway against a NoGo one, in the layers "
    "MatrixGo and MatrixNoGo. Where Go wins, the Thalamus opens a gate.",
    "dopamine": "the signal that teaches the gates. It bursts when things turn out better than "
    "the critic predicted, and dips when they turn out worse.",
}
MEMORY = {
    "PBWM": "prefrontal cortex, basal ganglia working memory: a model in which reward teaches the "
    "brain what to keep in mind",
    "stripe": "a group of prefrontal units that holds one item. The layer PFCmntD has them all.",
    "gate": "decides on each trial whether its stripe takes in the input (Go) or keeps what it "
    "has (NoGo)",
    **CHOICE,
    "lesion": "what is cut before training: `pfc` the stripes from the rest of the cortex, or "
    "`dopamine` from the gates",
}
SCENES = MEMORY | {
    "class": "a set of scenes with one answer. In the paper, class 1 is A@1 X@2. Class 2 is A@1 "
    "or B@1, then Y@2. Class 3 is B@1, then Z@2 or Z@3. Class 4 has four scenes that end in AA. "
    "These are the targets, and every other scene is a non-target.",
    "distribution": "how often each class is drawn: `even`, half non-targets (`more-nontarget`), "
    "or that and more of the harder classes (`by-difficulty`)",
    "distractors": "the most objects of no importance that come between those that matter",
    "unseen_accuracy": "the share of right answers for test scenes that were not in training",
    "matched_pairs": "of the pairs of a target and a non-target that end alike, the share with "
    "both right. Without memory it is 0.",
}
