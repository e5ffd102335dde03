"""Standard tests of working memory. Each is an endless stream, with no reset between episodes."""

from collections.abc import Callable
from typing import Any

from numpy.random import Generator

from neurosim.tasks.episodes import EPOCH_TRIALS, Episode, MemoryTask, episodic, pick
from neurosim.tasks.loop import LENGTH, LOOP_INPUTS, PHONEMES, Loop
from neurosim.tasks.one_two_ax import SYMBOLS, OneTwoAX
from neurosim.tasks.scenes import SceneTask
from neurosim.tasks.sir import CONTROLS, SIR2

ITEMS, LETTERS, VERDICTS = "ABCD", "ABCDE", ("same", "different")
COLOURS, SHAPES = ("red", "green", "blue", "yellow"), ("circle", "square", "star")


def probe(rng: Generator, held: Any, items: Any, copies: float = 1 / 3) -> tuple[Any, str]:
    """Return an item that is sometimes a copy of the one held, and whether they are the same."""
    item = held if rng.random() < copies else pick(rng, items)
    return item, "same" if item == held else "different"


def n_back(n: int) -> MemoryTask:
    """Is this letter the same as `n` trials ago?"""

    @episodic({"Letter": LETTERS}, VERDICTS)
    def block(rng: Generator) -> Episode:
        seen = [pick(rng, LETTERS) for _ in range(n)]
        yield from ({"Letter": letter} for letter in seen)
        while len(seen) < EPOCH_TRIALS:
            letter, verdict = probe(rng, seen[-n], LETTERS, copies=1 / 4)
            seen.append(letter)
            yield {"Letter": letter, "Output": verdict}

    return block


@episodic({"Letter": ITEMS, "Frame": ("red", "blue")}, VERDICTS)
def reference_back(rng: Generator) -> Episode:
    """Is this letter the same as the last one in a red frame?"""
    reference = pick(rng, ITEMS)
    yield {"Letter": reference, "Frame": "red"}
    for _ in range(EPOCH_TRIALS - 1):
        (letter, verdict), frame = probe(rng, reference, ITEMS), pick(rng, ("red", "blue"))
        yield {"Letter": letter, "Frame": frame, "Output": verdict}
        reference = letter if frame == "red" else reference


@episodic({"Input": (*ITEMS, "start", "recall")}, ITEMS)
def first_item(rng: Generator) -> Episode:
    """Name the item that followed the start, which nothing else marks."""
    items = [pick(rng, ITEMS) for _ in range(rng.integers(1, 6))]
    yield from ({"Input": each} for each in ["start", *items])
    yield {"Input": "recall", "Output": items[0]}


@episodic({"Item": ITEMS, "Step": ("sample", "lure", "probe")}, VERDICTS)
def match_to_sample(rng: Generator) -> Episode:
    """Is the probe the sample, after 5 to 20 lures?"""
    sample = pick(rng, ITEMS)
    yield {"Item": sample, "Step": "sample"}
    yield from ({"Item": pick(rng, ITEMS), "Step": "lure"} for _ in range(rng.integers(5, 21)))
    item, verdict = probe(rng, sample, ITEMS)
    yield {"Item": item, "Step": "probe", "Output": verdict}


def change_detection(places: int = 4, fewest: int = 1) -> MemoryTask:
    """Colours appear in turn at `fewest` or more places. Has the one that is probed changed?"""
    numbers = range(1, places + 1)

    @episodic({"Colour": COLOURS, "Place": numbers, "Step": ("study", "probe")}, VERDICTS)
    def display(rng: Generator) -> Episode:
        used = rng.permutation(numbers)[: rng.integers(fewest, places + 1)].tolist()
        colours = {place: pick(rng, COLOURS) for place in used}
        yield from ({"Colour": colours[place], "Place": place, "Step": "study"} for place in used)
        place = pick(rng, used)
        colour, verdict = probe(rng, colours[place], COLOURS)
        yield {"Colour": colour, "Place": place, "Step": "probe", "Output": verdict}

    return display


@episodic(
    {"Rule": ("colour", "shape"), "Colour": COLOURS[:3], "Shape": SHAPES}, (*COLOURS[:3], *SHAPES)
)
def rule(rng: Generator) -> Episode:
    """Name the colour or the shape of 2 to 8 cards, as the rule before them said."""
    dimension = pick(rng, ("colour", "shape"))
    yield {"Rule": dimension}
    for _ in range(rng.integers(2, 9)):
        card = {"Colour": pick(rng, COLOURS[:3]), "Shape": pick(rng, SHAPES)}
        yield card | {"Output": card[dimension.title()]}


@episodic({"Input": (*ITEMS, "recall")}, ITEMS)
def blank_delay(rng: Generator) -> Episode:
    """Name an item after 5 to 15 trials with no input at all."""
    item = pick(rng, ITEMS)
    yield {"Input": item}
    yield from [{}] * rng.integers(5, 16)
    yield {"Input": "recall", "Output": item}


def _any_loop(rng: Generator) -> Any:
    return Loop(rng.integers(PHONEMES, size=(EPOCH_TRIALS // (2 * LENGTH), LENGTH)))(rng)


def _scenes(seed: int, **settings: Any) -> MemoryTask:
    scenes = SceneTask(seed, distribution="more-nontarget", **settings)
    return MemoryTask(scenes.inputs, scenes.outputs, scenes)


TASKS: dict[str, Callable[[int], MemoryTask]] = {
    "12ax": lambda _: MemoryTask({"Input": SYMBOLS}, "LR", OneTwoAX(sequences=80)),
    "sir2": lambda _: MemoryTask(
        {"Input": ITEMS, "Control": CONTROLS}, ITEMS, SIR2(trials=EPOCH_TRIALS)
    ),
    "loop": lambda _: MemoryTask(LOOP_INPUTS, range(PHONEMES), _any_loop),
    "2-back": lambda _: n_back(2),
    "3-back": lambda _: n_back(3),
    "reference-back": lambda _: reference_back,
    "first-item": lambda _: first_item,
    "match-to-sample": lambda _: match_to_sample,
    "change-detection": lambda _: change_detection(),
    "rule": lambda _: rule,
    "blank-delay": lambda _: blank_delay,
    "long-scenes": lambda seed: _scenes(seed, scenes="long"),
    "distracted-scenes": lambda seed: _scenes(seed, distractors=3),
}
"""The thirteen tasks of `pbwm-tasks`, from a seed that fixes the 50 scenes of the last two."""
