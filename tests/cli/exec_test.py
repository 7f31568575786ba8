"""What a program finds when `wavekiln exec` starts it."""

import json
import sys
from pathlib import Path

from command import COMMAND, CommandTest


class Exec(CommandTest):
    def setUp(self):
        super().setUp()
        if not (Path(COMMAND).parent.parent / "share/vulkan/icd.d/wavekiln_icd.json").exists():
            self.skipTest("the driver is not built")

    def test_ours_is_the_only_driver_whatever_was_set_before(self):
        before = {"VK_DRIVER_FILES": "/absent.json", "VK_LOADER_DRIVERS_DISABLE": "*"}
        output, _ = self.wavekiln(["exec", "--", COMMAND, "devices", "--json"], env=before)
        [ours] = [one for one in json.loads(output)["devices"] if one["backend"] == "vulkan"]
        self.assertIn("Wavekiln", ours["name"])

    def test_words_and_the_exit_status_pass_unchanged(self):
        words = ["--help", "", "a b", "[1,2]", "$HOME", "--", "devices"]
        program = "import json, sys; print(json.dumps(sys.argv[1:])); sys.exit(7)"
        for start in [["exec", "--"], ["exec"]]:
            output, _ = self.wavekiln([*start, sys.executable, "-c", program, *words], 7)
            self.assertEqual(json.loads(output), words)

    def test_a_missing_program_is_named(self):
        self.refused("exec -- ./absent", 1, "cannot run ./absent", "No such file")
        self.refused("exec --", 2, "PROGRAM")
        self.refused("exec", 2, "PROGRAM")
