"""The library in a page, on each back end that a browser has. NumPy gives the right answers."""

import json

import numpy as np
from chromium import serve
from headless import BUILD, InBrowser, main

GPUS = ["webgpu", "webgl2"]
EPSILON = np.finfo(np.float32).eps
RANDOM = np.random.default_rng(8)
STARTS = list(range(1, 1002))


def collatz_steps(n):
    return 0 if n == 1 else 1 + collatz_steps(3 * n + 1 if n % 2 else n // 2)


STEPS = np.array([collatz_steps(n) for n in STARTS])
COUNTS = np.bincount(np.array(STARTS) % 8)


def draw(*shape):
    """Numbers between -1 and 1 that f32 holds exactly."""
    return RANDOM.uniform(-1, 1, shape).astype(np.float32).astype(float)


def softmax(x):
    return np.exp(x) / np.exp(x).sum(axis=-1, keepdims=True)


class LibraryError(Exception):
    """Its text is the code's name, a colon, and the message."""


class Library(InBrowser):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.site = cls.enterClassContext(serve(BUILD / "tests/web"))

    def load(self, *pretences):
        self.visit(f"{self.site}/probe.html")
        for pretence in pretences:
            self.browser.evaluate(f"pretend.{pretence}()")

    def ask(self, action, **request):
        reply = self.browser.evaluate(f"ask({json.dumps(request | {'action': action})})")
        if "code" in reply:
            raise LibraryError(f"{reply['code']}: {reply['message']}")
        return reply["result"]

    def load_on(self, backend, *pretences):
        self.load(*pretences)
        self.assertEqual(self.ask("open", spec=backend)["backend"], backend)

    def check_operations(self, backends, cases):
        for backend in backends:
            self.load_on(backend)
            for name, operands, expected, bound in cases:
                with self.subTest(backend=backend, operation=name):
                    given = [{"shape": x.shape, "values": x.ravel().tolist()} for x in operands]
                    reply = self.ask("operate", name=name, operands=given)
                    self.assertEqual(reply["backend"], backend)
                    self.assertEqual(tuple(reply["shape"]), expected.shape)
                    error = abs(np.reshape(reply["values"], expected.shape) - expected)
                    self.assertTrue(np.all(error <= bound), f"off by {error.max()}")

    def check_user_kernel(self):
        reply = self.ask("collatz", values=STARTS)
        self.assertEqual(reply["values"], (7 * STEPS).tolist())
        self.assertTrue(0 <= reply["seconds"] < 180, reply["seconds"])

    def test_core_operations_are_right(self):
        # No size is a multiple of a tile, a vector or a workgroup.
        x, y, scores = draw(20011), draw(20011), 8 * draw(13, 301)
        a, b = draw(67, 45), draw(45, 83)
        cases = [
            ("add", [x, y], x + y, EPSILON * abs(x + y)),
            ("sum", [x], x.sum(), 8 * EPSILON * abs(x).sum()),
            ("dot", [x, y], x @ y, 8 * EPSILON * (abs(x) @ abs(y))),
            ("softmax", [scores], softmax(scores), 64 * EPSILON * softmax(scores)),
            ("matmul", [a, b], a @ b, 8 * EPSILON * (abs(a) @ abs(b))),
        ]
        self.check_operations([*GPUS, "simulated"], cases)

    def test_the_browsers_compilers_take_narrow_types_scans_and_tiles(self):
        """They are not the compilers that the native tests meet, and are stricter."""
        x, rows = draw(3001), draw(5, 77)
        a, b = (draw(*shape).astype(np.float16).astype(float) for shape in [(19, 33), (33, 21)])
        q, k, v = (draw(1, 2, 19, 16) for _ in range(3))
        normal = (rows - rows.mean(1, keepdims=True)) / np.sqrt(rows.var(1, keepdims=True) + 1e-5)
        cases = [
            ("half_matmul", [a, b], a @ b, 2**-10 * (abs(a) @ abs(b))),
            ("bytes", [64 * rows], np.trunc(64 * rows).T, 0),
            ("argmax", [x], x.argmax(), 0),
            ("cumsum", [x], x.cumsum(), 8 * EPSILON * abs(x).cumsum()),
            ("layer_norm", [rows], normal, 64 * EPSILON),
            ("attention", [q, k, v], softmax(q @ k.swapaxes(-1, -2) / 4) @ v, 64 * EPSILON),
        ]
        self.check_operations(GPUS, cases)

    def test_a_user_kernel_is_right(self):
        for backend in [*GPUS, "simulated"]:
            with self.subTest(backend):
                self.load_on(backend)
                self.check_user_kernel()

    def test_webgl2_needs_no_jspi(self):
        self.load_on("webgl2", "no_jspi")
        self.check_user_kernel()

    def test_the_best_back_end_is_chosen_and_the_others_say_why_not(self):
        for pretences, best, reasons in [
            ([], "webgpu", {}),
            (["hardware_webgl2"], "webgl2", {}),
            (["no_webgpu"], "webgl2", {"webgpu": "has no WebGPU"}),
            (["no_adapter"], "webgl2", {"webgpu": "no WebGPU adapter"}),
            (["no_jspi"], "webgl2", {"webgpu": "Promise Integration"}),
            (["no_webgpu", "no_webgl2"], "simulated", {"webgpu": "", "webgl2": "no WebGL 2"}),
        ]:
            with self.subTest(pretences):
                self.load(*pretences)
                self.assertEqual(self.ask("open")["backend"], best)
                unavailable = self.ask("unavailable")
                self.assertEqual(unavailable.keys() & GPUS, reasons.keys())
                for backend, reason in reasons.items():
                    with self.assertRaisesRegex(LibraryError, f"^unavailable: .*{reason}"):
                        self.ask("open", spec=backend)

    def test_swiftshader_counts_as_software(self):
        self.load()
        for backend in GPUS:
            self.assertEqual(self.ask("open", spec=backend)["kind"], "software")

    def test_webgl2_refuses_atomics_with_the_line(self):
        self.load_on("webgl2")
        with self.assertRaisesRegex(LibraryError, r"^unsupported: .*probe\.cpp:\d+: .*atomic"):
            self.ask("histogram", values=STARTS)
        self.check_user_kernel()

    def test_the_dispatcher_moves_a_refused_kernel_on(self):
        for second in ["webgpu", "simulated"]:
            with self.subTest(second):
                self.load()
                self.ask("start_dispatcher", spec=f"webgl2,{second}", values=STARTS)
                self.assertEqual(self.ask("dispatch", kernel="collatz")["backend"], "webgl2")
                expected = STEPS + np.pad(COUNTS, (0, len(STEPS) - len(COUNTS)))
                reply = self.ask("dispatch", kernel="histogram")
                self.assertEqual(reply, {"backend": second, "values": expected.tolist()})

    def test_a_lost_context_is_a_lost_device_that_can_be_opened_again(self):
        for backend in GPUS:
            for action in ["download_held", "synchronize"]:
                with self.subTest(backend, action=action):
                    self.load_on(backend)
                    self.assertEqual(self.ask("hold", values=STARTS), STARTS)
                    self.browser.evaluate(f"lose.{backend}()")
                    for _ in range(2):
                        with self.assertRaisesRegex(LibraryError, "^device_lost"):
                            self.ask(action)
                    self.ask("open", spec=backend)
                    self.assertEqual(self.ask("hold", values=STARTS), STARTS)

    def test_the_dispatcher_outlives_a_lost_context(self):
        for first, second in [GPUS, GPUS[::-1]]:
            with self.subTest(first):
                self.load()
                self.ask("start_dispatcher", spec=f"{first},{second}", values=STARTS)
                self.assertEqual(self.ask("dispatch", kernel="collatz")["backend"], first)
                self.browser.evaluate(f"lose.{first}()")
                reply = self.ask("dispatch", kernel="collatz")
                self.assertEqual(reply, {"backend": second, "values": (2 * STEPS).tolist()})

    def test_sizes_beyond_32_bits_are_refused_and_not_wrapped(self):
        self.load()
        for backend in [*GPUS, "simulated"]:
            limit = self.ask("open", spec=backend)["max_buffer_bytes"]
            self.assertLess(limit, 2**31)
            for size in [limit + 1, 2**31, 2**32 + 16]:
                with self.assertRaisesRegex(LibraryError, f"^limit_exceeded: .*{limit // 16 * 16}"):
                    self.ask("allocate", bytes=size)
        with self.assertRaisesRegex(LibraryError, "^out_of_memory"):
            self.ask("allocate", bytes=limit // 16 * 16)
        self.check_user_kernel()

    def test_calls_that_come_during_a_wait_take_turns(self):
        self.load_on("webgpu")
        sizes = [1001, 10, 500]
        requests = [{"action": "collatz", "values": STARTS[:size]} for size in sizes]
        replies = self.browser.evaluate(f"Promise.all({json.dumps(requests)}.map(ask))")
        for size, reply in zip(sizes, replies, strict=True):
            self.assertEqual(reply["result"]["values"], (7 * STEPS[:size]).tolist())


if __name__ == "__main__":
    main()
