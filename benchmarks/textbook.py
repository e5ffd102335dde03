"""The textbook's models at their full length: our results, the book's, and the CPU time.

python benchmarks/textbook.py --data PATH/TO/sims [NAME...]
"""

import argparse
import time
from importlib.metadata import entry_points
from pathlib import Path


def main() -> None:
    found = {e.name: e for e in entry_points(group="neurosim.experiments") if e.name[:4] == "ccn-"}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="such as ccn-stroop; by default all")
    parser.add_argument("--data", type=Path, help="a copy of github.com/CompCogNeuro/sims")
    options = parser.parse_args()
    if unknown := set(options.names) - found.keys():
        parser.error(f"there is no {min(unknown)}; choose from {', '.join(sorted(found))}")
    for name in options.names or sorted(found):
        experiment = found[name].load()
        settings = {"data": options.data} if "data" in experiment.settings else {}
        if settings and options.data is None:
            print(f"{name}: left out, since it needs --data\n")
            continue
        started = time.process_time()
        results = experiment.run(settings=settings, workers=1)
        seconds = time.process_time() - started
        print(f"{name}: {seconds:.1f} s of CPU for {len(results.runs)} runs")
        print(results.summary.round(3).to_string(index=False), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
