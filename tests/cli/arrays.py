"""Passes NumPy's arrays to `wavekiln run`."""

import io

import numpy as np
from command import HOST_DEVICE, CommandTest


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, np.asarray(array), version)
    return file.getvalue()


class ArrayTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.random = np.random.default_rng(1)

    def write(self, name, contents):
        (self.folder / name).write_bytes(contents)

    def line(self, operation, *arrays, version=None):
        names = [f"{index}.npy" for index in range(len(arrays))]
        for name, array in zip(names, arrays, strict=True):
            self.write(name, saved(array, version))
        return f"run {operation} {' '.join(names)} -o out.npy --device {HOST_DEVICE}"

    def result(self, operation, *arrays, version=None):
        self.assertEqual(self.wavekiln(self.line(operation, *arrays, version=version)), (b"", ""))
        return np.load(self.folder / "out.npy")

    def assert_same(self, got, expected, tolerance=0.0):
        self.assertEqual((got.dtype, got.shape), (expected.dtype, expected.shape))
        if tolerance:
            np.testing.assert_allclose(got, expected, rtol=tolerance, atol=tolerance)
        else:
            np.testing.assert_array_equal(got, expected)
