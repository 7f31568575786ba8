#!/usr/bin/env python3
"""Runs vkyard on several Vulkan drivers and compares the first with the best of the others."""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

TIMEOUT_SECONDS = 300
# SwiftShader has no disk cache.
NO_DISK_CACHES = {"MESA_SHADER_CACHE_DISABLE": "true", "WAVEKILN_CACHE_MB": "0"}


@dataclass
class Timing:
    median_ms: float
    min_ms: float
    pipeline_ms: float
    first_run_ms: float


@dataclass
class Failure:
    status: str
    message: str


Outcome = Timing | Failure


@dataclass
class Row:
    name: str
    group: str
    outcomes: list[Outcome]  # One for each driver.
    ratio: float | None  # Below 1 if the first driver is the fastest.


def list_workloads(vkyard: Path, names: list[str]) -> dict[str, str]:
    """Maps each workload to its group."""
    listing = subprocess.check_output([vkyard, "--list", *names], text=True)
    return dict(line.split() for line in listing.splitlines())


def run_workload(vkyard: Path, driver: Path, name: str, seed: int, cold: bool) -> Outcome:
    """Uses a process of its own, so that a crash or a hang costs only this workload."""
    command = [str(vkyard), "--json", "--seed", str(seed), name]
    env = os.environ | {"VK_DRIVER_FILES": str(driver), "VK_ICD_FILENAMES": str(driver)}
    if cold:
        env |= NO_DISK_CACHES
    try:
        done = subprocess.run(command, env=env, stdout=subprocess.PIPE, timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        return Failure("timeout", f"no result within {TIMEOUT_SECONDS} s")
    try:
        (result,) = json.loads(done.stdout)["results"]
    except json.JSONDecodeError:
        return Failure("crash", f"exit status {done.returncode}, unreadable output")
    if result["status"] != "ok":
        return Failure(result["status"], result["message"])
    if done.returncode != 0:
        return Failure("crash", f"exit status {done.returncode}")
    pipeline, first_run = result["pipeline_ms"], result["first_run_ms"]
    if cold:
        return Timing(pipeline + first_run, pipeline + first_run, pipeline, first_run)
    return Timing(result["median_ms"], result["min_ms"], pipeline, first_run)


def combine(rounds: list[Outcome]) -> Outcome:
    """A failure in any round leaves the driver without a time."""
    timings = []
    for outcome in rounds:
        if isinstance(outcome, Failure):
            return outcome
        timings.append(outcome)
    return Timing(
        statistics.median(t.median_ms for t in timings),
        min(t.min_ms for t in timings),
        statistics.median(t.pipeline_ms for t in timings),
        statistics.median(t.first_run_ms for t in timings),
    )


def ratio_to_best_other(outcomes: list[Outcome]) -> float | None:
    first, *others = outcomes
    times = [other.median_ms for other in others if isinstance(other, Timing)]
    return first.median_ms / min(times) if isinstance(first, Timing) and times else None


def measure(
    vkyard: Path, drivers: list[Path], name: str, group: str, seeds: range, cold: bool
) -> Row:
    """One round for each seed; the drivers take turns, so that noise hits them alike."""
    print(f"measuring {name}", file=sys.stderr)
    rounds = [
        [run_workload(vkyard, driver, name, seed, cold) for driver in drivers] for seed in seeds
    ]
    outcomes = [combine(list(of_driver)) for of_driver in zip(*rounds, strict=True)]
    return Row(name, group, outcomes, ratio_to_best_other(outcomes))


def geometric_means(rows: list[Row]) -> dict[str, float | None]:
    """A group with a missing ratio has no mean: failing a workload must not improve a score."""
    means = {}
    for group in dict.fromkeys(row.group for row in rows):
        ratios = [row.ratio for row in rows if row.group == group]
        known = [ratio for ratio in ratios if ratio is not None]
        means[group] = statistics.geometric_mean(known) if known == ratios else None
    return means


def format_outcome(outcome: Outcome) -> str:
    if isinstance(outcome, Failure):
        return outcome.status
    return f"{outcome.median_ms:.2f} ({outcome.min_ms:.2f})"


def format_ratio(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.3f}"


def print_table(drivers: list[Path], rows: list[Row]) -> None:
    def print_line(label: str, cells: list[str], last: str) -> None:
        print(f"{label:<18}" + "".join(f"{cell:>20}" for cell in cells) + f"{last:>16}")

    labels = [f"#{number}" for number in range(1, len(drivers) + 1)]
    for label, driver in zip(labels, drivers, strict=True):
        print(label, driver)
    print_line("median (min) ms", labels, "#1/best other")
    for row in rows:
        print_line(row.name, [format_outcome(o) for o in row.outcomes], format_ratio(row.ratio))
    for group, mean in geometric_means(rows).items():
        print_line(f"geomean {group}", [""] * len(drivers), format_ratio(mean))
    for row in rows:
        for label, outcome in zip(labels, row.outcomes, strict=True):
            if isinstance(outcome, Failure):
                print(f"{label} {row.name}: {outcome.status}: {outcome.message}")


def print_json(drivers: list[Path], rows: list[Row]) -> None:
    report = {
        "drivers": [str(driver) for driver in drivers],
        "workloads": [asdict(row) for row in rows],
        "geometric_means": geometric_means(rows),
    }
    print(json.dumps(report, indent=1))


def existing_file(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"no such file: {text}")
    return Path(text).absolute()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    default_vkyard = str(Path(__file__).parent / "build" / "vkyard")
    parser.add_argument("first", metavar="ICD_JSON", type=existing_file)
    parser.add_argument("others", metavar="ICD_JSON", type=existing_file, nargs="+")
    parser.add_argument("--vkyard", type=existing_file, default=default_vkyard)
    parser.add_argument("--workload", action="append", default=[], help="may be repeated")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1, help="of the first round")
    parser.add_argument("--cold", action="store_true", help="time pipeline plus first run")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    if args.rounds < 1 or args.seed < 0:
        parser.error("--rounds must be positive and --seed not negative")
    try:
        workloads = list_workloads(args.vkyard, args.workload)
    except subprocess.CalledProcessError as error:
        return error.returncode

    drivers = [args.first, *args.others]
    seeds = range(args.seed, args.seed + args.rounds)
    rows = [
        measure(args.vkyard, drivers, name, group, seeds, args.cold)
        for name, group in workloads.items()
    ]
    (print_json if args.json else print_table)(drivers, rows)
    return 0 if all(isinstance(row.outcomes[0], Timing) for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
