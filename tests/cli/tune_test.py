"""What `wavekiln tune` says and keeps. No test depends on which schedule wins."""

import json
import re

from command import HOST_DEVICE, CommandTest

CASE = f"tune matmul:40x48x64 --device {HOST_DEVICE}"


class Tune(CommandTest):
    def tune(self, options=""):
        cache = {"WAVEKILN_CACHE_DIR": str(self.folder / "cache")}
        return self.wavekiln(f"{CASE} {options}", env=cache)[0].decode()

    def test_the_file_gets_the_schedule_that_is_named_and_keeps_other_devices(self):
        file = self.folder / "tuning.json"
        other = {"elsewhere": {"matmul": {"f32": [1, 2]}}}
        file.write_text(json.dumps({"wavekiln_tuning": 1, "devices": other}))
        said = self.tune("-o tuning.json --trials")
        devices = json.loads(file.read_text())["devices"]
        self.assertEqual(devices.pop("elsewhere"), other["elsewhere"])
        [ours] = devices.values()
        [(problem, schedule)] = ours["matmul"].items()
        self.assertRegex(said, rf"matmul {problem}: (the usual )?{re.escape(str(schedule))}")
        self.assertGreater(len(re.findall(r"^    \[", said, re.MULTILINE)), 3)

    def test_stdout_gets_one_file_with_every_case_and_nothing_else(self):
        cache = {"WAVEKILN_CACHE_DIR": str(self.folder / "cache")}
        file, _ = self.wavekiln(f"tune matmul:8 matmul:9 --device {HOST_DEVICE} -o -", env=cache)
        [ours] = json.loads(file)["devices"].values()
        self.assertEqual(len(ours["matmul"]), 2)

    def test_an_empty_file_with_a_byte_order_mark_takes_the_choices(self):
        (self.folder / "new.json").write_bytes(b"\xef\xbb\xbf\r\n")
        self.tune("-o new.json")
        self.assertEqual(len(json.loads((self.folder / "new.json").read_text())["devices"]), 1)

    def test_a_later_process_knows_the_choice(self):
        chosen = re.search(r"\[.*?\]", self.tune()).group()
        self.assertIn(f"{chosen} was known", self.tune("--keep-known"))

    def test_a_file_of_another_kind_is_refused_at_once_and_left_as_it_is(self):
        (self.folder / "notes.txt").write_text("mine")
        self.refused(f"{CASE} -o notes.txt", 1, "notes.txt", "no tuning file")
        self.assertEqual((self.folder / "notes.txt").read_text(), "mine")

    def test_no_schedule_of_a_large_product_is_beyond_what_a_tile_holds(self):
        if HOST_DEVICE != "cpu":
            self.skipTest("the cpu back end is not built")
        one_thread = {"WAVEKILN_THREADS": "1", "WAVEKILN_CACHE_DIR": str(self.folder / "cache")}
        said, _ = self.wavekiln("tune matmul:1024x1024x16 --device cpu --trials", env=one_thread)
        sides = re.findall(r"^    \[(\d+), (\d+)", said.decode(), re.MULTILINE)
        self.assertLessEqual(max(int(m) * int(n) for m, n in sides), 1 << 20)

    def test_an_unknown_case_is_wrong_usage(self):
        self.refused("tune matmul:f32:8:sideways", 2, "sideways")
