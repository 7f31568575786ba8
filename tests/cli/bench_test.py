"""What `wavekiln bench` reports. No test depends on how fast anything is."""

import json
import subprocess

from command import BUILT, COMMAND, CommandTest


class Bench(CommandTest):
    def results(self, line, status=0, **options):
        output, messages = self.wavekiln(f"bench {line} --json", status, **options)
        return {result["case"]: result for result in json.loads(output)["results"]}, messages

    def require_cpu(self):
        if "cpu" not in BUILT:
            self.skipTest("the cpu back end is not built")

    def test_by_default_every_operation_runs_and_nothing_else_is_said(self):
        results, messages = self.results("--device simulated")
        operations = [case.split(":")[0] for case in results]
        self.assertEqual(operations[:6], ["matmul", "add", "sum", "dot", "softmax", "saxpy"])
        self.assertLess({"cumsum", "rms_norm", "attention", "quantized_matmul"}, set(operations))
        self.assertEqual(messages, "")

    def test_rates_count_the_work(self):
        cases = "matmul:bf16:3x5x7 add:2^5:f64 attention:causal:1x2x4x64 matmul:i8:4:transpose_b"
        results, _ = self.results(f"{cases} --device simulated")
        for case, work, unit in [
            ("matmul:bf16:3x5x7", 2 * 3 * 5 * 7, "FLOP/s"),
            ("add:f64:32", 3 * 8 * 32, "B/s"),
            ("attention:f32:1x2x4x64:causal", 2 * 2 * 4 * 4 * 64, "FLOP/s"),
            ("matmul:i8:4:transpose_b", 2 * 4**3, "FLOP/s"),
        ]:
            self.assertAlmostEqual(results[case]["rate"] * results[case]["seconds"], work)
            self.assertEqual((results[case]["unit"], results[case]["ratio"]), (unit, None))

    def test_peers_have_as_many_threads_as_we_do(self):
        self.require_cpu()
        line = "matmul:33x65x17:transpose_b dot:f64:1001 saxpy:1001 --device cpu"
        results, messages = self.results(line, env={"WAVEKILN_THREADS": "1"})
        if "OpenBLAS was not found" in messages:
            self.skipTest("OpenBLAS is not installed")
        for result, peer in zip(results.values(), ["OpenBLAS", "OpenBLAS", "native"], strict=True):
            self.assertRegex(result["peer"]["name"], rf"^{peer}.*threads: 1\)")
            self.assertAlmostEqual(result["ratio"], result["peer"]["seconds"] / result["seconds"])

    def test_a_missing_peer_costs_only_the_ratio_and_is_explained_once(self):
        self.require_cpu()
        absent = {"WAVEKILN_OPENBLAS": "/absent/blas.so"}
        results, messages = self.results("matmul:8 dot:8 --device cpu", env=absent)
        self.assertEqual([result["peer"] for result in results.values()], [None, None])
        self.assertEqual(messages.count("OpenBLAS cannot be loaded"), 1)

    def test_another_device_may_be_the_peer(self):
        self.require_cpu()
        results, messages = self.results("add:8 sum:8 matmul:4 --device simulated --peer cpu")
        self.assertEqual({one["peer"]["name"] for one in results.values()}, {"Wavekiln on cpu:0"})
        self.assertEqual(messages, "")
        self.refused("bench add:8 --device cpu --peer simulated:9", 1, "no device 9")
        self.refused("bench add:8 --peer cpu --ask-peer --json", 2, "not both")

    def test_an_outside_peer_takes_turns_and_may_pass(self):
        line = [COMMAND, "bench", "add:8", "sum:8", "--device", "simulated", "--json", "--ask-peer"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        asked = []
        with subprocess.Popen(line, **pipes) as bench:
            while (said := bench.stdout.readline()).startswith(("case", "time")):
                asked.append(said.split())
                if asked[-1][0] == "time":
                    answer = int(asked[-1][1]) / 1024
                else:
                    answer = "An abacus" if "add" in said else ""
                print(answer, file=bench.stdin, flush=True)
            add, total = json.loads(said + bench.stdout.read())["results"]
        self.assertEqual(asked[0], ["case", "add:f32:8", "1", "1"])
        self.assertGreater(len(asked), 7)
        self.assertEqual((add["peer"]["name"], add["peer"]["seconds"]), ("An abacus", 1 / 1024))
        self.assertIsNone(total["peer"])

    def test_an_outside_peer_that_does_not_answer_fails_the_case(self):
        for answers, cause in [(b"", "stdin ended"), (b"Slow\nsoon\n", 'answered "soon"')]:
            line = "bench add:8 --device simulated --json --ask-peer"
            self.assertIn(cause, self.wavekiln(line, 1, input=answers)[1])

    def test_a_case_that_fails_does_not_stop_the_rest(self):
        results, messages = self.results("add:2^50 sum:8 --device simulated", 1)
        self.assertIn("memory", results[f"add:f32:{2**50}"]["error"])
        self.assertGreater(results["sum:f32:8"]["seconds"], 0)
        self.assertIn("1 of 2 cases failed", messages)

    def test_the_table_is_a_result_and_progress_is_for_terminals(self):
        output, messages = self.wavekiln("bench add:8 --device simulated")
        self.assertRegex(output.decode(), r"\nadd:f32:8 +[\d.]+ [num]?s +[\d.]+ [kMG]?B/s ")
        self.assertEqual(messages, "")
        self.assertIn(b"round 1", self.on_terminal("stderr", "bench add:8 --device simulated"))
