#!/usr/bin/env python3
"""Draws the files that speed_table.py saved as one chart, for light and dark pages alike.

Where several files have a case, the last counts.
"""

import argparse
import importlib.util
import itertools
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from speed_rows import GROUPS, Group, Line, lines_of, load

# There is no background, so each colour stands out from both white and near-black.
INK, MET, MISSED = "#747c86", "#2f81d6", "#d9730d"
SLOWEST, FASTEST = 0.2, 8.0
Section = tuple[Group, list[Line]]


def find_matplotlib() -> None:
    """Starts again in the environment that scripts/setup made, if this Python lacks it."""
    if importlib.util.find_spec("matplotlib"):
        return
    environment = Path(__file__).resolve().parent.parent / ".deps/python"
    python = environment / "bin/python"
    if not python.exists() or Path(sys.prefix).resolve() == environment.resolve():
        sys.exit("speed_chart.py: drawing needs matplotlib; run `scripts/setup chart`")
    os.execv(python, [str(python), *sys.argv])


def height_of(sections: Sequence[Section]) -> float:
    return sum(len(lines) + 1.3 for _, lines in sections)


def devices_of(lines: Sequence[Line]) -> list[str]:
    return sorted({line.measurement.device for line in lines if line.measurement})


def draw_line(axes: Any, y: float, line: Line) -> None:
    beside = axes.get_yaxis_transform()
    style = "normal" if line.measurement else "italic"
    axes.text(-0.02, y, line.label, transform=beside, ha="right", va="center", style=style)
    if line.bar:
        axes.plot([line.bar] * 2, [y - 0.45, y + 0.45], color=INK, linewidth=1.6, zorder=3)
    colour = MISSED if line.misses() or not line.ratio else MET
    if line.ratio:
        end = min(max(line.ratio, SLOWEST), FASTEST)
        axes.plot([1, end], [y, y], color=colour, linewidth=5, solid_capstyle="butt")
        axes.plot(end, y, "o", color=colour, markersize=6, zorder=4, clip_on=False)
    # A third digit, where two would round a miss up to its bar.
    digits = 3 if line.misses() and round(line.ratio or 0, 2) == line.bar else 2
    figure = f"{line.ratio:.{digits}f}x" if line.ratio else "failed"
    axes.text(1.03, y, figure, transform=beside, va="center", color=colour, weight="bold")


def draw_panel(axes: Any, sections: Sequence[Section], height: float, usual_device: str) -> None:
    ticks = [0.25, 0.5, 1, 2, 4]
    axes.set(xscale="log", xlim=(SLOWEST, FASTEST), ylim=(height, 0), yticks=[], frame_on=False)
    axes.set_xticks(ticks, [f"{tick:g}x" for tick in ticks])
    axes.minorticks_off()
    axes.tick_params(length=0, colors=INK, labeltop=True, labelbottom=False)
    y = 0.0
    for group, lines in sections:
        title = group.title
        if (devices := devices_of(lines)) != [usual_device]:
            title += f" ({'; '.join(devices)})"
        axes.text(
            -0.62,
            y + 0.7,
            title,
            transform=axes.get_yaxis_transform(),
            va="center",
            weight="bold",
            size=8.5 if len(title) < 64 else 8.5 * 64 / len(title),
        )
        for tick in ticks:
            axes.plot(
                [tick] * 2,
                [y + 1.3, y + 1.3 + len(lines)],
                color=INK,
                linewidth=0.6,
                alpha=0.8 if tick == 1 else 0.25,
                zorder=1,
            )
        for index, line in enumerate(lines):
            draw_line(axes, y + 1.8 + index, line)
        y += height_of([(group, lines)])


def draw(sections: Sequence[Section], path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    # With a fixed salt and no date, the same figures give the same file.
    matplotlib.rcParams.update({"font.size": 8.5, "text.color": INK, "svg.hashsalt": "wavekiln"})
    splits = [(sections[:cut], sections[cut:]) for cut in range(len(sections), 0, -1)]
    panels = min(splits, key=lambda split: max(map(height_of, split)))
    height = max(map(height_of, panels))
    usual_device = devices_of(sections[0][1])[0]
    heading, inches = 0.8, 0.19 * height
    total = heading + inches
    figure = Figure(figsize=(10, total))
    for left, panel in zip(itertools.count(0.175, 0.5), filter(None, panels)):
        draw_panel(figure.add_axes((left, 0, 0.27, inches / total)), panel, height, usual_device)
    title = f"Wavekiln's speed as a multiple of its peer's, on {usual_device} unless stated"
    figure.text(0.008, 1 - 0.1 / total, title, va="top", size=11, weight="bold")
    keys = [
        Line2D([], [], color=MET, marker="o", linestyle="", label="meets its target"),
        Line2D([], [], color=MISSED, marker="o", linestyle="", label="misses it"),
        Line2D([], [], color=INK, marker="|", ms=10, mew=1.6, linestyle="", label="the target"),
    ]
    corner = (0, 1 - 0.27 / total)
    figure.legend(handles=keys, loc="upper left", bbox_to_anchor=corner, ncols=3, frameon=False)
    metadata = {"Date": None, "Title": title} if path.suffix == ".svg" else None
    figure.savefig(path, transparent=True, metadata=metadata)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", metavar="FILE.json", type=Path, nargs="+")
    parser.add_argument("-o", "--output", metavar="FILE.svg", type=Path, required=True)
    options = parser.parse_args()
    ran = [one for file in options.files for one in load(file) if one.ratio or one.failed]
    sections = [(group, lines) for group in GROUPS if (lines := list(lines_of(group, ran)))]
    if not sections:
        raise ValueError("no case in these files was measured")
    find_matplotlib()
    draw(sections, options.output)


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError) as failure:
        sys.exit(f"speed_chart.py: {failure}")
