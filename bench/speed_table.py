#!/usr/bin/env python3
"""Measures the speed table: each case in turns with its peer, and its ratio against its bar.

Rows that this machine cannot run are skipped, with the reason. A ratio above 1 means that Wavekiln
was the faster. The exit status is 1 if a case failed; a missed bar is only reported.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from speed_rows import GROUPS, Group, Line, Measurement, lines_of, save

HERE = Path(__file__).resolve().parent
Json = dict[str, Any]


class UnavailableError(Exception):
    """This machine cannot run a group."""


def choose_device(group: Group, platform: Json) -> Json:
    def best(backend: str) -> Json:
        for device in platform["devices"]:
            if device["backend"] == backend:
                return dict(device)
        reasons = {missing["backend"]: missing["reason"] for missing in platform["unavailable"]}
        raise UnavailableError(f"no {backend} device: {reasons.get(backend, 'none was found')}")

    device = best(group.backend)
    if group.backend == "vulkan" and device["vendor"] != "NVIDIA":
        raise UnavailableError(f"cuBLAS does not run on {device['name']}")
    if group.name == "avx512" and "avx512" not in device["architecture"]:
        raise UnavailableError(f"the bar is for AVX-512, and this CPU has {device['architecture']}")
    if group.pytorch:
        try:
            import torch_peers
        except ImportError as error:
            raise UnavailableError(f"its peer needs PyTorch: {error}") from error
        if reason := torch_peers.lack(group.backend):
            raise UnavailableError(reason)
    return device


def is_same_card(one: Json, other: Json) -> bool:
    """WebGPU tells no UUID, and OpenGL may add the bus to the name."""
    if one["uuid"] and other["uuid"]:
        return bool(one["uuid"] == other["uuid"])
    return bool(one["name"].split("/")[0] == other["name"].split("/")[0])


def peer_options(group: Group, device: Json, platform: Json) -> list[str]:
    if not group.peer_backend:
        return ["--ask-peer"] * group.pytorch
    if not device["kind"].endswith("GPU"):
        raise UnavailableError(f"the bar is for a GPU, and {device['name']} is none")
    for other in platform["devices"]:
        if other["backend"] == group.peer_backend and is_same_card(device, other):
            return ["--peer", other["id"]]
    raise UnavailableError(f"{device['name']} has no {group.peer_backend} device")


def wait_until_threads_sleep() -> None:
    """A thread pool spins for a while after its work, on cores that the other side needs."""
    for _ in range(40):
        before = time.process_time()
        time.sleep(0.012)
        if time.process_time() - before < 0.001:
            return


class Partner:
    """Answers the questions of `wavekiln bench --ask-peer`."""

    def __init__(self, device: Json) -> None:
        self.device = device
        self.peer: Any = None
        self.failures: dict[str, str] = {}

    def answer(self, question: str, *words: str) -> str:
        if question == "time":
            return repr(self.peer.seconds(int(words[0])))
        if question == "rest":
            wait_until_threads_sleep()
            return ""
        import torch_peers

        case, calls, sets = words
        self.peer = None  # The last one's memory goes first.
        try:
            self.peer = torch_peers.Peer(case, int(calls), int(sets), self.device)
        except RuntimeError as error:
            self.failures[case] = f"the peer failed: {error}".splitlines()[0]
            return ""
        return str(self.peer.name)


def run_bench(
    command: Path, cases: Sequence[str], options: list[str], partner: Partner
) -> list[Json]:
    """Gives a result for each case."""
    line = [str(command), "bench", *cases, "--device", partner.device["id"], "--json", *options]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as bench:
        assert bench.stdin and bench.stdout
        while (said := bench.stdout.readline()) and not said.startswith("{"):
            print(partner.answer(*said.split()), file=bench.stdin, flush=True)
        report = said + bench.stdout.read()
    if report:
        return list(json.loads(report)["results"])
    return [{"error": f"{command} ended with status {bench.returncode}"}] * len(cases)


def describe(device: Json) -> str:
    if device["backend"] != "cpu":
        return str(device["name"])
    return f"{device['compute_units']} cores of {device['name']}, {device['architecture']}"


def measure(command: Path, group: Group, cases: Sequence[str], platform: Json) -> list[Measurement]:
    try:
        partner = Partner(choose_device(group, platform))
        options = peer_options(group, partner.device, platform)
    except UnavailableError as reason:
        return [Measurement(group.name, case, problem=str(reason)) for case in cases]
    measurements = []
    for case, result in zip(cases, run_bench(command, cases, options, partner), strict=True):
        one = Measurement(group.name, case, describe(partner.device))
        if "error" in result:
            one = replace(one, problem=result["error"], failed=True)
        elif case in partner.failures or not result["peer"]:
            one = replace(one, problem=partner.failures.get(case, "the peer could not run"))
        else:
            ours = {key: result[key] for key in ["ratio", "seconds", "rate", "unit"]}
            peer = result["peer"]
            one = replace(one, **ours, peer=peer["name"], peer_seconds=peer["seconds"])
        measurements.append(one)
    return measurements


def table_line(line: Line) -> str:
    one = line.measurement
    if one and not line.ratio:
        return f"  {line.label:<24}{'FAILED' if one.failed else 'skipped'}: {one.problem}"
    figures = peer = ""
    if one and one.seconds and one.rate and one.peer_seconds:
        scale, prefix = (1e12, "T") if one.rate >= 1e12 else (1e9, "G")
        rate = f"{one.rate / scale:.2f} {prefix}{one.unit}"
        figures = f"{one.seconds * 1e6:10.1f} us{rate:>17}{one.peer_seconds * 1e6:10.1f} us"
        peer = one.peer
    verdict = f"{'MISSES' if line.misses() else 'meets':<7}{line.bar:.2f}x" if line.bar else ""
    return f"  {line.label:<24}{figures:43}{line.ratio:8.3f}x  {verdict:14}{peer}".rstrip()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    names = ", ".join(group.name for group in GROUPS)
    parser.add_argument(
        "filters",
        metavar="ROWS",
        nargs="*",
        help=f"a group ({names}), a back end, or the start of a case, as matmul:f32 (default: all)",
    )
    built = HERE.parent / "build/bin/wavekiln"
    parser.add_argument("--wavekiln", type=Path, default=built, help="default: build/bin/wavekiln")
    parser.add_argument("--save", type=Path, metavar="FILE.json", help="where the figures go")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="also draw what was saved")
    options = parser.parse_args()
    if not options.wavekiln.is_file():
        parser.error(f"{options.wavekiln} does not exist; build it, or give --wavekiln")
    if options.chart and not options.save:
        parser.error("--chart needs --save")
    for word in options.filters:
        if not any(chosen_cases(group, [word]) for group in GROUPS):
            parser.error(f'no row matches "{word}"; the groups are {names}')
    return options


def chosen_cases(group: Group, filters: Sequence[str]) -> list[str]:
    if not filters or group.name in filters or group.backend in filters:
        return list(group.cases)
    return [case for case in group.cases if case.startswith(tuple(filters))]


def main() -> int:
    options = parse_options()
    command = options.wavekiln.resolve()
    platform = json.loads(subprocess.check_output([command, "devices", "--json"]))
    measurements: list[Measurement] = []
    if options.save and not options.save.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {options.save.parent} for --save")
    print(f"  {'case':<24}{'time':>13}{'rate':>17}{'peer time':>13}{'ratio':>9}  {'bar':14}peer")
    lines: list[Line] = []
    for group in GROUPS:
        if not (cases := chosen_cases(group, options.filters)):
            continue
        new = measure(command, group, cases, platform)
        measurements += new
        if options.save:  # After each group, so that a run that is cut short keeps what it has.
            save(options.save, measurements)
        if not new[0].device:
            print(f"{group.title}: skipped, {new[0].problem}", flush=True)
            continue
        print(f"{group.title}, on {new[0].device}")
        for line in lines_of(group, new):
            lines.append(line)
            print(table_line(line), flush=True)

    judged = [line for line in lines if line.ratio and line.bar]
    failed = sum(one.failed for one in measurements)
    skipped = sum(not one.ratio for one in measurements) - failed
    met = sum(not line.misses() for line in judged)
    print(f"{met} of {len(judged)} bars met; {skipped} cases skipped, {failed} failed", flush=True)
    draw = [sys.executable, str(HERE / "speed_chart.py"), options.save, "-o", options.chart]
    undrawn = options.chart and subprocess.run(draw).returncode != 0
    return 1 if failed or undrawn else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, subprocess.CalledProcessError) as failure:
        sys.exit(f"speed_table.py: {failure}")
