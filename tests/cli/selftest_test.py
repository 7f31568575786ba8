"""`wavekiln selftest`, on sound devices and on ones that miscompute, crash or hang."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path
from typing import Any

from command import ABSENT, COMMAND, HOST_DEVICE, CommandTest

LIBRARIES = Path(COMMAND).parent.parent / "lib"
STAND_INS = Path(os.environ["WAVEKILN_SELFTEST_STAND_INS"])
BUILT_IN = "runtime operation random"

Report = dict[str, Any]


def outcomes(report: Report) -> dict[str, str]:
    return {check["name"]: check["outcome"] for check in report["checks"]}


class SelftestTest(CommandTest):
    def report(self, line: str, status: int = 0, **env: str) -> Report:
        report = json.loads(self.wavekiln(f"selftest --json {line}", status, env=env)[0])
        self.assertEqual(report["passed"], status == 0)
        self.assertEqual(sum(report["counts"].values()), len(report["checks"]))
        return report


class SoundDevices(SelftestTest):
    def test_the_interpreter_passes_checks_of_every_operation(self) -> None:
        report = self.report(f"--device simulated {BUILT_IN}")
        self.assertEqual(set(outcomes(report).values()), {"passed"})
        self.assertEqual((report["format_version"], report["suite"]), (1, False))
        self.assertEqual(report["device"]["id"], "simulated:0")
        self.assertIn(report["version"].encode(), self.wavekiln("--version")[0])
        self.assertIn(os.uname().release, report["host"]["system"])
        listed = self.wavekiln("run cube a.npy -o b.npy", 2)[1].split("operations are ")[1]
        checked = re.findall(r"operation/(\w+):f32", " ".join(outcomes(report)))
        self.assertEqual(set(checked), set(listed.splitlines()[0].split(", ")))

    def test_the_host_passes(self) -> None:
        chosen = "runtime operation random/0 random/1"
        report = self.report(f"--device {HOST_DEVICE} {chosen}")
        self.assertEqual(set(outcomes(report).values()), {"passed"})

    def test_text_goes_to_a_file_and_progress_to_stderr(self) -> None:
        output, messages = self.wavekiln("selftest --device simulated random/1 -o report.txt")
        self.assertFalse(output)
        self.assertIn("[1/1] random/1\n", messages)
        page = (self.folder / "report.txt").read_text()
        for words in ["simulated:0", "without the conformance suite", "PASSED: 1 passed\n"]:
            self.assertIn(words, page)

    def test_a_device_that_does_not_open_is_reported_with_the_reason(self) -> None:
        report = self.report("--device cuda", 1, **dict([ABSENT["cuda"]]))
        self.assertIsNone(report["device"])
        self.assertRegex(report["error"], "^cannot open cuda")
        preset = self.report("", 1, WAVEKILN_DEVICE="cuda", **dict([ABSENT["cuda"]]))
        self.assertRegex(preset["error"], "^WAVEKILN_DEVICE: cannot open cuda")

    def test_mistakes_are_told_before_any_check_runs(self) -> None:
        self.refused("selftest --device abacus", 2, "abacus")
        self.refused("selftest --device simulated runtime operation/mat", 2, '"operation/mat"')
        self.refused("selftest --timeout 0", 2, "--timeout")
        for place in ["absent/report", str(self.folder)]:
            messages = self.wavekiln(f"selftest --device simulated runtime -o {place}", 1)[1]
            self.assertIn(place, messages)
            self.assertNotIn("runtime/", messages)


class FaultyDevices(SelftestTest):
    """The command takes its programs from beside the library, so here it gets a copy of that."""

    def setUp(self) -> None:
        super().setUp()
        for library in LIBRARIES.glob("libwavekiln.so.*"):
            if library.name.count(".") == 3:
                shutil.copy(library, self.folder)
        (self.folder / "wavekiln_checks").symlink_to(STAND_INS / "faulty_checks")

    def faulty(self, fault: str, line: str, status: int = 1, **env: str) -> Report:
        return self.report(line, status, FAULT=fault, LD_LIBRARY_PATH=str(self.folder), **env)

    def test_one_wrong_bit_in_a_result_fails_each_check_that_reads_one(self) -> None:
        report = self.faulty("bit", "runtime operation random/1 random/2")
        for check in report["checks"]:
            if check["name"] not in ("runtime/assertions", "runtime/pinned_memory"):
                self.assertEqual(check["outcome"], "failed", check)
                self.assertIn("wrong result", check["detail"], check)
        last = report["checks"][-1]
        self.assertEqual(last["reproduce"], "wavekiln selftest --device simulated:0 random/2")
        again = self.faulty("bit", last["reproduce"].removeprefix("wavekiln selftest"))
        self.assertEqual(again["checks"], [last])

    def test_kernels_that_do_nothing_fail(self) -> None:
        report = self.faulty("idle", "runtime operation/matmul:f16 operation/tanh random/1")
        passed = [name for name, outcome in outcomes(report).items() if outcome != "failed"]
        self.assertEqual(passed, ["runtime/transfers", "runtime/copies"])

    def test_what_a_device_states_that_it_lacks_is_skipped_with_the_reason(self) -> None:
        report = self.faulty("limits", "runtime operation/add random/7", 0)
        skipped = {it["name"]: it["detail"] for it in report["checks"] if it["outcome"] != "passed"}
        self.assertEqual(skipped["runtime/barriers"], "the device has no barriers")
        self.assertEqual(skipped["operation/add:f64:5x67"], "the device has no f64")
        self.assertEqual(len(skipped), 6)
        self.faulty("limits", "runtime/barriers", 1)  # Nothing was shown to work.

    def test_the_checks_after_a_crash_or_a_hang_still_run(self) -> None:
        line = "runtime/views operation/fill:f32 runtime/transfers"
        first, crashed, last = self.faulty("crash", line)["checks"]
        self.assertEqual([it["outcome"] for it in (first, crashed)], ["passed", "crashed"])
        self.assertIn("the driver's last words\nthe process ended by signal 9", last["detail"])
        hung = self.faulty("hang", "--timeout 2 runtime/views runtime/queues")
        self.assertEqual(list(outcomes(hung).values()), ["timed_out"] * 2)

    def test_it_gives_up_on_a_driver_that_always_crashes(self) -> None:
        report = self.faulty("crash", "random")
        self.assertEqual((report["counts"]["crashed"], report["counts"]["not_run"]), (5, 195))

    def test_a_crash_in_opening_or_closing_the_device_is_a_failure(self) -> None:
        self.assertIn("signal 9", self.faulty("opening", "runtime")["error"])
        (check,) = self.faulty("closing", "runtime/copies")["checks"]
        self.assertEqual(check["outcome"], "crashed")

    def test_the_file_names_a_hanging_check_and_an_interruption_keeps_the_report(self) -> None:
        file = self.folder / "report.json"
        expected = {
            "runtime/copies": "passed",
            "runtime/views": "unfinished",
            "random/1": "not_run",
        }
        env = {**os.environ, "FAULT": "hang", "LD_LIBRARY_PATH": str(self.folder)}
        words = [COMMAND, "selftest", "--json", "--timeout=60", "-o", str(file), *expected]
        with subprocess.Popen(words, env=env, stderr=subprocess.DEVNULL) as process:
            while not file.exists() or outcomes(json.loads(file.read_text())) != expected:
                self.assertIsNone(process.poll())
                time.sleep(0.1)
            process.send_signal(signal.SIGTERM)
        self.assertEqual(process.returncode, 1)
        report = json.loads(file.read_text())
        self.assertEqual((outcomes(report), report["error"]), (expected, "interrupted"))

    def test_nothing_tells_whose_machine_it_is(self) -> None:
        gossip = f"/srv/homes/ada/x.so, /tmp/ada-1, adapter at {socket.gethostname()}"
        env = {"HOME": "/srv/homes/ada/", "USER": "ada", "WAVEKILN_EGL": gossip, "GOSSIP": gossip}
        report = self.faulty("gossip", "runtime/views", 1, **env)
        clean = "~/x.so, /tmp/<user>-1, adapter at <host>"
        self.assertEqual(report["checks"][0]["detail"], f"device_failure: {clean}")
        self.assertEqual(report["environment"]["WAVEKILN_EGL"], clean)
        self.assertEqual(report["device"]["driver"], clean)
        self.assertNotIn("uuid", report["device"])

    def test_the_suite_runs_too_where_it_was_built(self) -> None:
        self.refused("selftest suite", 2, "not built", env={"LD_LIBRARY_PATH": str(self.folder)})
        (self.folder / "conformance_tests").symlink_to(STAND_INS / "small_suite")
        report = self.faulty("", "suite random/1", GTEST_COLOR="yes")
        self.assertTrue(report["suite"])
        self.assertEqual(
            outcomes(report),
            {
                "random/1": "passed",
                "suite/Small.Fails": "failed",
                "suite/Small.Crashes": "crashed",
                "suite/Small.Skips": "skipped",
                "suite/Each/Sized.GetsTheDevice/0": "passed",
                "suite/Each/Sized.GetsTheDevice/1": "passed",
            },
        )
        self.assertIn("Which is: 54", report["checks"][1]["detail"])
        self.assertEqual(report["checks"][3]["detail"], "the device has no wings")
