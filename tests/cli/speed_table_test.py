"""bench/speed_table.py and its chart. No test depends on how fast anything is."""

import json
import os
import subprocess
import sys
from pathlib import Path

from command import BUILT, COMMAND, NO_DRIVERS, CommandTest

BENCH = Path(__file__).resolve().parents[2] / "bench"
sys.path.append(str(BENCH))
from speed_rows import GROUPS, Measurement, lines_of, save  # noqa: E402
from speed_table import UnavailableError, peer_options  # noqa: E402

LARGE = GROUPS[0]


def measured(*ratios):
    cases = zip(LARGE.cases, ratios, strict=False)
    return [Measurement(LARGE.name, case, "A <GPU>", ratio) for case, ratio in cases]


class SpeedTable(CommandTest):
    def script(self, name, *words):
        line = [sys.executable, "-B", BENCH / name, *words]
        env = {**os.environ, **NO_DRIVERS}
        return subprocess.run(line, cwd=self.folder, env=env, capture_output=True, text=True)

    def table(self, line, command=COMMAND):
        return self.script("speed_table.py", "--wavekiln", command, *line.split())

    def saved(self):
        return json.loads((self.folder / "out.json").read_text())["measurements"]

    def test_the_command_takes_every_case(self):
        cases = [case for group in GROUPS for case in group.cases]
        # Cases are read before the device is opened.
        self.refused(["bench", *cases, "--device", "simulated:9"], 1, "simulated")

    def test_a_row_is_measured_and_saved(self):
        if "cpu" not in BUILT:
            self.skipTest("the cpu back end is not built")
        done = self.table("matmul:f32:512x --save out.json")
        self.assertEqual(done.returncode, 0, done.stderr)
        if "OpenBLAS was not found" in done.stderr:
            self.skipTest("OpenBLAS is not installed")
        self.assertRegex(done.stdout, r"f32 512³ .* us .*FLOP/s .* us +[\d.]+x +OpenBLAS")
        row = self.saved()[0]
        self.assertAlmostEqual(row["ratio"], row["peer_seconds"] / row["seconds"])

    def test_rows_with_no_device_are_skipped_with_the_reason(self):
        done = self.table("cuda vulkan --save out.json")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("against cuDNN: skipped, no cuda device: ", done.stdout)
        self.assertEqual({(row["ratio"], row["failed"]) for row in self.saved()}, {(None, False)})
        drawn = self.script("speed_chart.py", "out.json", "-o", "out.svg")
        self.assertIn("no case in these files was measured", drawn.stderr)

    def test_our_vulkan_is_a_peer_only_on_the_same_card(self):
        def device(name, card, uuid="", kind="discrete GPU"):
            return {"id": name, "backend": name[:-2], "name": card, "uuid": uuid, "kind": kind}

        group = next(group for group in GROUPS if group.peer_backend)
        cards = [("A", "1"), ("B", "2"), ("B", "3")]
        platform = {"devices": [device(f"vulkan:{i}", *card) for i, card in enumerate(cards)]}
        for ours, peer in [(["B/PCIe/SSE2", "3"], 2), (["B/PCIe/SSE2"], 1), (["A"], 0)]:
            options = peer_options(group, device("opengl:0", *ours), platform)
            self.assertEqual(options, ["--peer", f"vulkan:{peer}"])
        for ours, why in [(["C"], "no vulkan device"), (["A", "1", "software"], "for a GPU")]:
            with self.assertRaisesRegex(UnavailableError, why):
                peer_options(group, device("opengl:0", *ours), platform)

    def test_wrong_usage_is_named(self):
        for line, fault in {"abacus": '"abacus"', "--chart a.svg": "--save"}.items():
            done = self.table(line)
            self.assertEqual(done.returncode, 2)
            self.assertIn(fault, done.stderr)
        (self.folder / "other.json").write_text("[]")
        self.assertIn("other.json", self.script("speed_chart.py", "other.json", "-oo.svg").stderr)

    def test_a_mean_needs_every_case_and_a_later_skip_hides_nothing(self):
        self.assertEqual(len(list(lines_of(LARGE, measured(1, 2, 4)))), 3)
        lines = list(lines_of(LARGE, measured(9, 2, 4, 4) + measured(0.5) + measured(None)))
        self.assertEqual([line.misses() for line in lines], [True, False, False, False, False])
        self.assertAlmostEqual(lines[-1].ratio, 2)

    def test_the_chart_shows_losses_from_several_files(self):
        save(self.folder / "a.json", measured(9, 2, 4, 4))
        save(self.folder / "b.json", measured(0.5))
        done = self.script("speed_chart.py", "a.json", "b.json", "-o", "out.svg")
        if "needs matplotlib" in done.stderr:
            self.skipTest("matplotlib is not installed")
        self.assertEqual(done.returncode, 0, done.stderr)
        chart = (self.folder / "out.svg").read_text()
        self.assertEqual([word in chart for word in ["0.50x", "2.00x", "9.00x"]], [1, 1, 0])
