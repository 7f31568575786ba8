"""Each operation and argument of `wavekiln run`, against NumPy."""

import math

import numpy as np
from arrays import ArrayTest, saved
from numpy.lib.stride_tricks import sliding_window_view

erf = np.vectorize(math.erf)


def sigmoid(a):
    return 1 / (1 + np.exp(-a))


def softmax(a, axis=-1):
    powers = np.exp(a - a.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def windows(images, size, stride=(1, 1), padding=0, fill=0.0):
    padded = np.pad(images, [(0, 0)] * 2 + [(padding, padding)] * 2, constant_values=fill)
    return sliding_window_view(padded, size, (2, 3))[:, :, :: stride[0], :: stride[1]]


class Operations(ArrayTest):
    def normal(self, *shape):
        return self.random.normal(size=shape).astype("f4")

    def agrees(self, expected, operation, /, *arrays, tolerance=1e-4, **arguments):
        """An array among the arguments goes into a file. Floats are expected as float32."""
        for name, value in arguments.items():
            if isinstance(value, np.ndarray):
                self.write(f"{name}.npy", saved(value))
                value = f"{name}.npy"
            operation += f" --arg {name}={value}"
        expected = np.asarray(expected)
        if expected.dtype == "f8":
            expected = expected.astype("f4")
        with self.subTest(operation):
            self.assert_same(self.result(operation, *arrays), expected, tolerance)

    def test_element_by_element(self):
        a, b = self.normal(5, 37), self.normal(37)
        for name, expected in {
            "add": a + b,
            "sub": a - b,
            "mul": a * b,
            "div": a / b,
            "swiglu": a * sigmoid(a) * b,
        }.items():
            self.agrees(expected, name, a, b)
        for name, expected in {
            "copy": a,
            "relu": np.maximum(a, 0),
            "sigmoid": sigmoid(a),
            "tanh": np.tanh(a),
            "silu": a * sigmoid(a),
            "gelu": a * (1 + erf(a / 2**0.5)) / 2,
        }.items():
            self.agrees(expected, name, a, tolerance=1e-5)
        curve = np.tanh((2 / np.pi) ** 0.5 * (a + 0.044715 * a**3))
        self.agrees(a * (1 + curve) / 2, "gelu", a, tolerance=1e-5, approximate="true")
        self.agrees(a * -3, "scale", a, factor=-3)
        self.agrees(b - a / 2, "saxpy", a, b, a=-0.5)
        self.agrees(a.astype("i2"), "cast", a, dtype="int16")
        self.agrees(np.full_like(a, -np.inf), "fill", a, value="-inf")
        self.agrees([2**62 + 1], "fill", [0], tolerance=0, value=2**62 + 1)

    def test_along_an_axis(self):
        a, b = self.normal(2, 3, 5, 7)
        for name in ["sum", "prod", "max", "min", "argmax"]:
            self.agrees(getattr(a, name)(), name, a)
            self.agrees(getattr(a, name)(1, keepdims=True), name, a, axis=-2, keep_axis="true")
        self.agrees((a * b).sum(), "dot", a, b)
        self.agrees((a * b).sum(0), "dot", a, b, axis=0)
        self.agrees(a.cumsum(1), "cumsum", a, axis=1)
        self.agrees(softmax(a), "softmax", a)
        self.agrees(softmax(a, 0), "softmax", a, axis=0)
        self.agrees(a.swapaxes(-1, -2), "transpose", a)
        self.agrees(a.swapaxes(0, 1), "transpose", a, first=0, second=1)
        length = np.linalg.norm
        self.agrees(a / np.maximum(length(a, axis=0), 1), "normalize", a, axis=0, epsilon=1)
        cosine = (a * b).sum(-1) / length(a, axis=-1) / length(b, axis=-1)
        self.agrees(cosine, "cosine_similarity", a, b)

    def test_doubles_stay_doubles(self):
        a, b = self.random.normal(size=(2, 13, 37))
        self.assert_same(self.result("sum", a), a.sum(), 1e-12)
        self.assert_same(self.result("dot", a[0], b[0]), a[0] @ b[0], 1e-12)
        self.assert_same(self.result("softmax", a), softmax(a), 1e-12)
        self.assert_same(self.result("matmul", a, b.T), a @ b.T, 1e-12)

    def test_matmul(self):
        a, b, bias = self.normal(13, 37), self.normal(37, 9), self.normal(9)
        self.agrees(a @ b, "matmul", a.T, b, transpose_a="true", split_k=2)
        self.agrees(a @ b, "matmul", a, b.T, tolerance=0.05, transpose_b="true", tf32="true")
        self.agrees(np.tanh(a @ b + bias), "matmul", a, b, bias=bias, activation="tanh")
        self.agrees((a @ b).astype("f2"), "matmul", a, b, tolerance=2e-3, dtype="f16")
        self.refused(self.line("matmul --arg provider=cublas", a, b), 1, "cuda")

    def test_8_bit_factors_leave_scales_and_bias_alone(self):
        a, b = self.random.integers(-8, 8, size=(2, 6, 6)).astype("f4")
        fused = {"a_scale": self.normal(6, 1), "b_scale": self.normal(6), "bias": self.normal(6)}
        expected = a @ b * fused["a_scale"] * fused["b_scale"] + fused["bias"]
        for kind in ["i8", "f8e4m3", "f8e5m2"]:
            self.agrees(expected, f"matmul --dtype {kind}", a, b, **fused)
        # It has four significant bits, and nothing above 448.
        self.agrees([16.0, 20.0, 448.0], "copy --dtype f8e4m3", [17, 19, 1000], tolerance=0)

    def test_norms(self):
        a, residual = self.normal(2, 5, 37)
        weight, bias = self.normal(2, 37)
        centred = a - a.mean(-1, keepdims=True)
        expected = centred / np.sqrt(a.var(-1, keepdims=True) + 0.5) * weight + bias
        self.agrees(expected, "layer_norm", a, weight=weight, bias=bias, epsilon=0.5)
        total = a + residual
        expected = total / np.sqrt((total**2).mean(-1, keepdims=True) + 1e-5)
        self.agrees(expected, "rms_norm", a, residual=residual, residual_out="total.npy")
        self.assert_same(np.load(self.folder / "total.npy"), total)

    def test_rope(self):
        a, positions = self.normal(3, 8), np.array([5, 0, 2049])
        turns = np.exp(1j * (positions[:, None] + 2) * 100.0 ** -(np.arange(2) / 2))
        pairs = (a[:, 0:4:2] + 1j * a[:, 1:4:2]) * turns
        expected = np.concatenate([pairs.view("f8"), a[:, 4:]], 1)
        options = {"offset": 2, "base": 100, "interleaved": "true", "rotated": 4}
        self.agrees(expected, "rope", a, tolerance=1e-3, positions=positions, **options)

    def test_dtype_leaves_indices_alone(self):
        table = self.normal(2050, 3)
        indices = np.array([2049, 0])  # f16 has no 2049.
        self.agrees(table[indices].astype("f2"), "embedding --dtype f16", table, indices)

    def test_index_copy(self) -> None:
        target, indices = self.normal(4, 5), np.array([3, 0])
        rows, columns = self.normal(2, 5), self.normal(4, 2)
        expected = target.copy()
        expected[indices] = rows
        self.agrees(expected, "index_copy", target, indices, rows, tolerance=0)
        expected = target.astype("f2")
        expected[:, indices] = columns
        self.agrees(expected, "index_copy", target.astype("f2"), indices, columns, axis=-1)

    def test_attention(self):
        q, k, v = self.normal(3, 1, 2, 5, 64)
        scores = q @ k.swapaxes(-1, -2)
        causal = np.where(np.tri(5, dtype=bool), scores / 8, -np.inf)
        self.agrees(softmax(causal) @ v, "attention", q, k, v, causal="true")
        mask = np.array([True, False, True, True, True])
        expected = softmax(np.where(mask, scores / 4, -np.inf)[..., :4]) @ v[..., :4, :]
        options = {"mask": mask, "key_lengths": np.array([4]), "scale": 0.25}
        self.agrees(
            expected.astype("f2"), "attention --dtype f16", q, k, v, tolerance=0.02, **options
        )

    def test_gguf_blocks(self):
        weights, x, bias = self.normal(5, 64), self.normal(2, 64), self.normal(5)
        for name, size, error in [("q8_0", 34, 0.02), ("q4_0", 18, 0.5)]:
            blocks = self.result(f"quantize --arg format={name}", weights)
            self.assertEqual((blocks.dtype, blocks.shape), ("u1", (5, 2 * size)))
            scales, codes = np.split(blocks.reshape(10, size), [2], 1)
            nibbles = np.concatenate([codes & 15, codes >> 4], 1) - 8.0
            whole = codes.view("i1") if name == "q8_0" else nibbles
            unpacked = (scales.copy().view("f2").astype("f8") * whole).reshape(5, 64)
            np.testing.assert_allclose(unpacked, weights, atol=error)
            self.agrees(unpacked, "dequantize", blocks, format=name)
            options = {"format": name, "bias": bias, "activation": "relu"}
            expected = np.maximum(x @ unpacked.T + bias, 0)
            self.agrees(expected, "quantized_matmul --dtype f32", x.astype("f8"), blocks, **options)

    def test_scaled_bytes(self):
        a = self.normal(5, 37)
        values = self.result("quantize_scaled --arg axis=1 --arg scale_out=scale.npy", a)
        scale = np.load(self.folder / "scale.npy")
        self.assert_same(scale, abs(a).max(1, keepdims=True) / np.float32(127), 1e-6)
        self.assert_same(values, np.rint(a / scale).astype("i1"))

    def test_images(self):
        x, weight, bias = self.normal(2, 4, 7, 8), self.normal(6, 4, 3, 2), self.normal(6)
        sums = np.einsum("nchwrs,fcrs->nfhw", windows(x, (3, 2), (2, 1), 1), weight)
        options = {"stride": "2x1", "padding": 1, "bias": bias, "activation": "relu"}
        self.agrees(np.maximum(sums + bias[:, None, None], 0), "conv2d", x, weight, **options)
        each = np.einsum("nchwrs,crs->nchw", windows(x, (5, 3))[..., ::2, ::2], weight[0])
        self.agrees(each, "conv2d", x, weight[0][:, None], groups=4, dilation=2)
        self.agrees(windows(x, (2, 2), (2, 2)).max((4, 5)), "max_pool2d", x)
        means = np.nanmean(windows(x, (3, 2), padding=1, fill=np.nan), (4, 5))
        options = {"window": "3x2", "stride": 1, "padding": 1, "count_padding": "false"}
        self.agrees(means, "avg_pool2d", x, **options)

    def test_batch_norm(self):
        x = self.normal(9, 4)
        self.agrees((x - x.mean(0)) / x.std(0), "batch_norm", x, epsilon=0)
        mean, variance, weight, bias = self.normal(4, 4) ** 2
        expected = (x - mean) / np.sqrt(variance + 1e-5) * weight + bias
        options = {"mean": mean, "variance": variance, "weight": weight, "bias": bias}
        self.agrees(expected, "batch_norm", x, **options)
