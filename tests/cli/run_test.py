"""How `wavekiln run` treats files that NumPy writes."""

import io
import itertools
import pickle
import resource

import numpy as np
from arrays import ArrayTest, saved
from command import HOST_DEVICE

TYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]


class Run(ArrayTest):
    def test_every_type_in_both_byte_orders_and_both_layouts(self):
        for kind in TYPES:
            with self.subTest(kind):
                a, b = self.random.integers(0, 50, size=(2, 2, 3, 4)).astype(kind)
                foreign = np.asfortranarray(b.astype(b.dtype.newbyteorder()))
                self.assert_same(self.result("add", a, foreign), a + b)

    def test_every_version(self):
        a = np.arange(6.0).reshape(2, 3)
        for version in [(1, 0), (2, 0), (3, 0)]:
            self.assert_same(self.result("add", a, a, version=version), a + a)

    def test_mixed_types_follow_numpys_promotion(self):
        for first, second in itertools.combinations(["?", "i1", "u4", "u8", "f2", "f4"], 2):
            with self.subTest(first=first, second=second):
                a, b = np.array([0, 1, 100], first), np.array([3, 0, 100], second)
                self.assert_same(self.result("add", a, b), a + b)

    def test_arrays_with_no_axes_or_no_elements(self):
        self.assert_same(self.result("add", np.float64(1.5), np.float64(2)), np.array(3.5))
        self.assert_same(self.result("add", np.ones((10, 0)), np.ones(0)), np.ones((10, 0)))
        self.assert_same(self.result("sum", np.ones((0, 0))), np.array(0.0))
        self.assert_same(self.result("matmul", np.ones((2, 0)), np.ones((0, 3))), np.zeros((2, 3)))

    def test_dtype_converts_the_inputs(self):
        a = self.random.normal(size=50)
        self.assert_same(self.result("add --dtype float16", a, a), a.astype("f2") * 2)
        # bf16 has eight significant bits, so 257 rounds to 256.
        self.assert_same(self.result("add --dtype bf16", [257, 3], [0, 1]), np.float32([256, 4]))
        self.refused(self.line("sum --dtype u8", [1, 300]), 1, "0.npy", "300", "u8")

    def test_a_failure_names_its_cause_and_leaves_the_output_untouched(self):
        archive = io.BytesIO()
        np.savez(archive, a=np.ones(3))
        files = {
            ".npz": archive.getvalue(),
            "Python pickle": pickle.dumps(np.ones(3)),
            "pickled Python objects": saved(np.array([{}, []], dtype=object)),
            "structured": saved(np.zeros(2, [("x", "f4"), ("\u03c0", "i2")]), (3, 0)),
            "complex": saved(np.ones(2, "c8")),
            "strings": saved(["one", "two"]),
            "dates": saved(np.array(["2020-01-01"], "M8[D]")),
            "cut short": saved(np.ones(100))[:-1],
            "not a .npy file": b"1,2,3\n4,5,6\n",
        }
        self.write("out.npy", b"precious")
        for cause, contents in files.items():
            with self.subTest(cause):
                self.write("bad.npy", contents)
                self.refused("run sum bad.npy -o out.npy", 1, "bad.npy", cause)
        (self.folder / "folder.npy").mkdir()
        self.refused("run sum folder.npy -o out.npy", 1, "folder.npy", "directory")
        self.refused("run sum absent.npy -o out.npy", 1, "absent.npy", "No such file")
        self.refused(self.line("matmul", np.ones((3, 4)), np.ones((5, 6))), 1, "3x4", "5x6")
        self.refused(self.line("rms_norm --arg weight=absent.npy", np.ones(3)), 1, "absent.npy")
        self.assertEqual((self.folder / "out.npy").read_bytes(), b"precious")

    def test_a_full_disk_leaves_the_output_untouched(self):
        line = self.line("add", np.ones(1000), np.ones(1000)).replace(HOST_DEVICE, "simulated")
        self.write("out.npy", b"precious")
        small = (1000, 1000)
        self.refused(
            line, 1, "out.npy", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, small)
        )
        self.assertEqual((self.folder / "out.npy").read_bytes(), b"precious")
        self.assertEqual(len(list(self.folder.iterdir())), 3)

    def test_pipes_in_and_out(self):
        a = np.arange(20_000.0)
        for source, sink in [("/dev/stdin", "/dev/stdout"), ("-", "-")]:
            output, _ = self.wavekiln(f"run sum {source} -o {sink}", input=saved(a))
            self.assert_same(np.load(io.BytesIO(output)), a.sum())

    def test_the_output_may_be_an_input(self):
        self.write("a b.npy", saved([1, 2]))
        self.wavekiln(["run", "add", "a b.npy", "a b.npy", "-o", "a b.npy"])
        self.assert_same(np.load(self.folder / "a b.npy"), np.array([2, 4]))

    def test_no_array_goes_to_a_terminal(self):
        self.write("a.npy", saved([1]))
        self.assertEqual(self.on_terminal("stdout", "run sum a.npy -o /dev/stdout", 2), b"")

    def test_a_device_that_was_named_is_never_swapped(self):
        self.write("a.npy", saved([1]))
        self.refused("run sum a.npy -o b.npy --device simulated:9", 1, "simulated")
        self.refused("run sum a.npy -o b.npy", 1, "abacus", env={"WAVEKILN_DEVICE": "abacus"})
