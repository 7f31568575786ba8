"""`wavekiln synth`, with the real Yosys and nextpnr."""

import os
import re
import shutil

from command import BUILT, CommandTest


class Synth(CommandTest):
    def setUp(self):
        super().setUp()
        if "fpga" not in BUILT:
            self.skipTest("the fpga back end is not built")

    def need_tools(self):
        expected = "yosys" in os.environ.get("WAVEKILN_EXPECT", "").split(",")
        if not expected and not (shutil.which("yosys") and shutil.which("nextpnr-ice40")):
            self.skipTest("Yosys or nextpnr-ice40 is missing")

    def test_a_kernel_is_placed_and_routed_whatever_its_file_is_called(self):
        self.need_tools()
        name = "a b; $c.v"
        self.wavekiln(["compile", "add", "--dtype", "i32", "--target", "verilog", "-o", name])
        report = self.wavekiln(["synth", name])[0].decode()
        lines = dict(line.split(maxsplit=1) for line in report.splitlines())
        self.assertEqual(list(lines), ["kernel", "wrapper", "placed", "clock"])
        kernel, wrapper, placed = (
            [int(number) for number in re.findall(r"\b\d+\b", lines[name])]
            for name in ["kernel", "wrapper", "placed"]
        )
        # A logic cell holds one table and one flip-flop, so nothing was lost on the way.
        self.assertGreater(kernel[0], wrapper[0])
        self.assertGreaterEqual(placed[0], max(kernel[0] + wrapper[0], kernel[1] + wrapper[1]))
        self.assertLessEqual(placed[0], placed[1])
        self.assertEqual(placed[2], kernel[3])
        self.assertGreater(float(lines["clock"].removesuffix(" MHz")), 20)

    def test_missing_tools_are_named(self):
        self.refused("synth add", 1, "yosys was not found", env={"PATH": "/absent"})

    def test_other_files_are_refused(self):
        self.need_tools()
        (self.folder / "other.v").write_text("module other(input a); endmodule\n")
        (self.folder / "broken.v").write_text("module (\n")
        self.refused("synth other.v", 1, "other.v has no module wavekiln_kernel")
        self.refused("synth broken.v", 1, "Yosys", "syntax error")
        self.refused("synth absent.v", 1, "absent.v")
        self.refused("synth other.v --dtype i32", 2, "takes no options")
