"""Print the results of `run.py --json` as docs/speed.md has them."""

import argparse
import json
import statistics
from pathlib import Path

from harness import Timing

SECTIONS = {
    "Whole scripts and commands": ["lecture", "command_line", "study"],
    "Tuning": ["tuning", "stacks"],
    "Recipes and splits": ["recipes", "steps", "splits"],
    "Samplers": ["samplers"],
    "Fitting and predicting": ["models", "linear_models", "forests", "trees", "kernels", "networks"],
    "Metrics, tailors and quantifiers": ["metrics", "curves", "intervals", "decisions"],
    "Files, saved fits and plots": ["files", "saving", "monitoring", "plots"],
}
HEADER = "| Case | tidyimb | Peers | Ratio | Peak MB |\n|---|--:|---|--:|--:|"
NOTICEABLE_SECONDS = 0.1
LOSS = 0.9  # a ratio between this and 1 is within the noise


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def row(timing: Timing) -> str:
    """Only the quickest setting of each peer is shown."""
    quickest = {}
    for name in sorted(timing.peers, key=timing.peers.get):
        quickest.setdefault(name.partition(" (")[0], f"{name} {duration(timing.peers[name])}")
    ratio = f"{timing.ratio:.{1 if timing.ratio >= 1 else 2}f}×" if timing.peers else ""
    cells = [
        timing.name + " †" * timing.same_engine,
        duration(timing.ours),
        "; ".join(quickest.values()),
        f"**{ratio}**" if timing.peers and timing.ratio < LOSS else ratio,
        " / ".join(f"{peak:,.0f}" for peak in timing.memory),
    ]
    return f"| {' | '.join(cells)} |"


def headline(timings: list[Timing]) -> list[str]:
    compared = [timing for timing in timings if timing.peers]
    ratios = [timing.ratio for timing in compared if min(timing.peers.values()) > NOTICEABLE_SECONDS]
    if not ratios:
        return []
    losses = sum(timing.ratio < LOSS for timing in compared)
    return [
        f"Of {len(compared)} cases, the fastest peer needs over {duration(NOTICEABLE_SECONDS)} in {len(ratios)}. "
        f"Their median ratio is **{statistics.median(ratios):.1f}×**.\n"
        f"Ratios under {LOSS}× are in bold: {sum(ratio < LOSS for ratio in ratios)} of those cases, "
        f"and {losses} in all."
    ]


def markdown(timings: list[Timing]) -> str:
    parts = headline(timings)
    for title, suites in SECTIONS.items():
        if rows := [row(timing) for suite in suites for timing in timings if timing.suite == suite]:
            parts.append("\n".join([f"## {title}\n", HEADER, *rows]))
    return "\n\n".join(parts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="a case in a later file replaces an earlier one")
    records = [record for path in parser.parse_args().files for record in json.loads(path.read_text())]
    print(markdown(list({record["name"]: Timing(**record) for record in records}.values())))
