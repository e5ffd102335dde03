"""Working-memory tasks beyond the thirteen, to see how far one set of defaults carries."""

from neurosim.tasks.episodes import episodic, pick
from neurosim.tasks.working_memory import ITEMS, VERDICTS, n_back, probe

SIX, EIGHT, FRAMES = "ABCDEF", "ABCDEFGH", ("red", "blue")


@episodic({"Input": (*ITEMS, "start", "recall", "wait")}, ITEMS)
def late_item(rng):
    """Name the first item after the start, which may be some trials in coming."""
    items = [pick(rng, ITEMS) for _ in range(rng.integers(1, 4))]
    yield from ({"Input": each} for each in ["start", *["wait"] * rng.integers(4), *items])
    yield {"Input": "recall", "Output": items[0]}


@episodic({"Item": ITEMS, "Frame": FRAMES, "Cue": (*FRAMES, "recall")}, ITEMS)
def cued_filter(rng):
    """Name the one item whose frame has the colour of the cue."""
    wanted, other = rng.permutation(FRAMES).tolist()
    frames = rng.permutation([wanted, *[other] * rng.integers(4)]).tolist()
    items = [pick(rng, ITEMS) for _ in frames]
    yield {"Cue": wanted}
    yield from ({"Item": item, "Frame": frame} for item, frame in zip(items, frames, strict=True))
    yield {"Cue": "recall", "Output": items[frames.index(wanted)]}


@episodic({"Input": (*"abcdefghi", "abc?", "def?", "ghi?")}, "abcdefghi")
def keep_track(rng):
    """Name the latest member of a category."""
    latest = {}
    for _ in range(rng.integers(3, 8)):
        category = pick(rng, ("abc", "def", "ghi"))
        latest[category] = pick(rng, category)
        yield {"Input": latest[category]}
    category = pick(rng, list(latest))
    yield {"Input": f"{category}?", "Output": latest[category]}


@episodic({"Item": SIX, "Cue": ("first", "second")}, SIX)
def retro_cue(rng):
    """Name one of two items, as a cue after a delay says."""
    items = {"first": pick(rng, SIX), "second": pick(rng, SIX)}
    yield from ({"Item": item} for item in items.values())
    yield from [{}] * rng.integers(1, 5)
    cue = pick(rng, list(items))
    yield {"Cue": cue, "Output": items[cue]}


@episodic({"Item": EIGHT, "Step": ("study", "probe")}, ("old", "new"))
def sternberg(rng):
    """Was the probe among the last one to three items?"""
    studied = rng.permutation(list(EIGHT))[: rng.integers(1, 4)].tolist()
    yield from ({"Item": item, "Step": "study"} for item in studied)
    yield from [{}] * rng.integers(3)
    item = pick(rng, studied if rng.random() < 1 / 3 else EIGHT)
    yield {"Item": item, "Step": "probe", "Output": "old" if item in studied else "new"}


@episodic({"Input": (*"ABXY", "d1", "d2", "d3")}, "LR")
def ax_cpt(rng):
    """Answer R to an X whose cue was A, across distractors."""
    cue, target = pick(rng, [*["AX"] * 7, "AY", "BX", "BY"])
    distractors = [pick(rng, ("d1", "d2", "d3")) for _ in range(rng.integers(1, 6))]
    yield from ({"Input": each, "Output": "L"} for each in [cue, *distractors])
    yield {"Input": target, "Output": "R" if cue + target == "AX" else "L"}


@episodic({"Item": ITEMS, "Control": ("S1", "S2", "S3", "I", "R1", "R2", "R3")}, ITEMS)
def sir3(rng):
    """Store, ignore and recall, with three stores."""
    stores = {}
    for _ in range(500):
        control = pick(rng, ["I", *(("R" if each in stores else "S") + each for each in "123")])
        if control[0] == "R":
            yield {"Control": control, "Output": stores.pop(control[1])}
            continue
        item = pick(rng, ITEMS)
        stores |= {control[1]: item} if control[0] == "S" else {}
        yield {"Item": item, "Control": control}


def span(length):
    """Repeat some items in order, with no cue to their positions."""

    @episodic({"Input": (*ITEMS, "recall")}, ITEMS)
    def recall(rng):
        items = [pick(rng, ITEMS) for _ in range(length)]
        yield from ({"Input": item} for item in items)
        yield from ({"Input": "recall", "Output": item} for item in items)

    return recall


@episodic({"Input": (*ITEMS, "start", "recall")}, ITEMS)
def second_item(rng):
    """Name the second item after the start."""
    items = [pick(rng, ITEMS) for _ in range(rng.integers(2, 6))]
    yield from ({"Input": each} for each in ["start", *items])
    yield {"Input": "recall", "Output": items[1]}


@episodic({"Letter": ITEMS, "Place": "1234"}, ("neither", "letter", "place", "both"))
def dual_two_back(rng):
    """Which of letter and place are as they were two trials ago?"""
    seen = [{"Letter": pick(rng, ITEMS), "Place": pick(rng, "1234")} for _ in range(500)]
    yield from seen[:2]
    for before, now in zip(seen, seen[2:], strict=False):
        same = (now["Letter"] == before["Letter"]) + 2 * (now["Place"] == before["Place"])
        yield now | {"Output": ("neither", "letter", "place", "both")[same]}


@episodic({"Key": "wxyz", "Value": ITEMS}, ITEMS)
def paired_associates(rng):
    """Name the value that came with a key, among two or three pairs."""
    keys = rng.permutation(list("wxyz"))[: rng.integers(2, 4)].tolist()
    pairs = {key: pick(rng, ITEMS) for key in keys}
    yield from ({"Key": key, "Value": value} for key, value in pairs.items())
    key = pick(rng, keys)
    yield {"Key": key, "Output": pairs[key]}


@episodic({"Input": (*"XYabcd", "end")}, ("XX", "XY", "YX", "YY"))
def temporal_order(rng):
    """Name two marked symbols, in order, that lie scattered among others."""
    marked = pick(rng, "XY") + pick(rng, "XY")
    for symbol in [*marked, "end"]:
        yield from ({"Input": pick(rng, "abcd")} for _ in range(rng.integers(5)))
        yield {"Input": symbol, "Output": marked if symbol == "end" else None}


@episodic({"Item": SIX, "Rule": ("match", "non-match")}, ("go", "wait"))
def match_or_not(rng):
    """Go if a probe after a delay matches the sample, or differs from it, as a rule has said."""
    rule, sample = pick(rng, ("match", "non-match")), pick(rng, SIX)
    yield from [{"Rule": rule}, {"Item": sample}, *[{}] * rng.integers(1, 5)]
    item, verdict = probe(rng, sample, SIX, copies=0.4)
    yield {
        "Item": item,
        "Output": "go" if (verdict == VERDICTS[0]) == (rule == "match") else "wait",
    }


@episodic({"Input": ("tick", "tock", "start", "ask")}, ("even", "odd"))
def parity(rng):
    """Has there been an even number of ticks, among up to six sounds?"""
    sounds = [pick(rng, ("tick", "tock")) for _ in range(rng.integers(1, 7))]
    yield from ({"Input": each} for each in ["start", *sounds])
    yield {"Input": "ask", "Output": ("even", "odd")[sounds.count("tick") % 2]}


SEEN_IN_TUNING = {
    "late item": late_item,
    "cued filter": cued_filter,
    "keep track": keep_track,
    "retro-cue": retro_cue,
    "Sternberg": sternberg,
    "AX-CPT": ax_cpt,
    "SIR-3": sir3,
    "span of 3": span(3),
}
UNSEEN = {
    "4-back": n_back(4),
    "dual 2-back": dual_two_back,
    "second item": second_item,
    "paired associates": paired_associates,
    "temporal order": temporal_order,
    "match or non-match": match_or_not,
    "parity": parity,
}
