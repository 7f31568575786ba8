"""`wavekiln devices`, and the command on a machine with no drivers."""

import json
import os

from command import ABSENT, BUILT, HOST_DEVICE, NO_DRIVERS, CommandTest


class Devices(CommandTest):
    def platform(self, **options):
        return json.loads(self.wavekiln("devices --json", **options)[0])

    def test_json_accounts_for_every_back_end_and_the_text_agrees(self):
        platform = self.platform()
        text = self.wavekiln("devices")[0].decode()
        backends = [one["backend"] for one in platform["devices"] if one["backend"] != "fpga"]
        self.assertEqual(backends[-1], "simulated")
        for device in platform["devices"]:
            self.assertIn(device["id"], text)
            self.assertIn(device["name"], text)
        for missing in platform["unavailable"]:
            self.assertIn(missing["reason"], text)
        named = {entry["backend"] for entry in platform["devices"] + platform["unavailable"]}
        self.assertEqual({*ABSENT, "cpu", "simulated"}, named)
        self.assertIn(platform["tier"], ["low", "medium", "high", "ultra"])
        self.assertGreater(platform["host"]["memory_bytes"], 0)
        self.assertEqual(platform["plan"]["device"], platform["devices"][0]["id"])
        self.assertIn("Plan: " + platform["plan"]["label"], text)
        for device in platform["devices"]:
            self.assertIn(" ".join(device["features"]), text)
            self.assertIn(device["driver"], text)

    def test_capabilities_and_emulated_subgroups_are_shown_and_nothing_else_is_said(self):
        output, messages = self.wavekiln("devices --json")
        self.assertEqual(messages, "")
        text = self.wavekiln("devices")[0].decode()
        devices = json.loads(output)["devices"]
        everything = dict.fromkeys(
            ["barriers", "atomics", "wide_atomics", "scattered_writes", "reports"], True
        )
        simulated = next(device for device in devices if device["backend"] == "simulated")
        self.assertEqual(simulated["capabilities"], {**everything, "max_buffers": None})
        self.assertIs(simulated["emulates_subgroups"], False)
        emulating = [device for device in devices if device["emulates_subgroups"]]
        self.assertEqual(text.count("(emulated)"), len(emulating))
        limited = [device["backend"] for device in devices if not device["capabilities"]["atomics"]]
        self.assertEqual(limited, [one["backend"] for one in devices if one["backend"] == "webgl2"])
        self.assertEqual(text.count("without: barriers, atomics, scattered writes"), len(limited))

    def test_only_the_drivers_that_may_give_the_device_are_looked_for(self):
        def looked_for(line):
            env = {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": "loaded", **NO_DRIVERS}
            self.wavekiln(line, env=env)
            [log] = self.folder.glob("loaded.*")
            loaded = log.read_text()
            log.unlink()
            return {backend for backend, (_, file) in ABSENT.items() if file in loaded}

        # That of fpga is a program, which the loader never sees.
        self.assertLessEqual(set(ABSENT) & set(BUILT) - {"fpga"}, looked_for("devices"))
        self.assertEqual(looked_for("bench add:8 --device simulated"), set())
        if HOST_DEVICE == "cpu":
            before_cpu = {"cuda", "hip", "metal", "vulkan", "webgpu", "tpu"}
            self.assertEqual(looked_for("bench add:8"), before_cpu & set(BUILT))

    def test_cores_follow_the_affinity_mask(self):
        one = {min(os.sched_getaffinity(0))}
        platform = self.platform(preexec_fn=lambda: os.sched_setaffinity(0, one))
        self.assertEqual(platform["host"]["cores"], 1)

    def test_with_no_drivers_it_starts_and_says_why_each_is_missing(self):
        platform = self.platform(env=NO_DRIVERS)
        self.assertEqual(platform["devices"][0]["backend"], HOST_DEVICE)
        reasons = {missing["backend"]: missing["reason"] for missing in platform["unavailable"]}
        for backend, (_, file) in ABSENT.items():
            why = file if backend in BUILT else "left out of this build"
            self.assertIn(why, reasons[backend])
            self.refused(f"bench add:8 --device {backend}", 1, why, env=NO_DRIVERS)
        output, _ = self.wavekiln("bench add:8 --json", env=NO_DRIVERS)
        self.assertEqual(json.loads(output)["device"]["backend"], HOST_DEVICE)

    def test_any_bytes_in_a_reason_leave_the_json_valid(self):
        if "cuda" not in BUILT:
            self.skipTest("the cuda back end is not built")
        platform = self.platform(env={"WAVEKILN_CUDA_DRIVER": os.fsdecode(b'/a"b\n\xff')})
        reasons = {missing["backend"]: missing["reason"] for missing in platform["unavailable"]}
        self.assertIn('/a"b\n\ufffd', reasons["cuda"])
