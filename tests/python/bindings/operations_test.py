"""Each operation, with each option away from its default, against NumPy in double precision."""

import math

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose

import wavekiln as wk

draw = np.random.default_rng(3).standard_normal
A, B, C = draw((4, 32)), draw((4, 32)), draw((32, 6))
ROW, OTHER_ROW = draw(32), draw(32)
IMAGE, FILTERS, CHANNEL = draw((2, 4, 7, 8)), draw((4, 2, 3, 2)), draw((4, 4))
Q, K, V = draw((3, 1, 2, 5, 8))
MASK = draw((5, 5))
INDICES = np.array([3, 0], np.int32)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x, axis):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


def length(x, least):
    return np.maximum(np.linalg.norm(x, axis=0), least)


def standardised(x, axes, epsilon):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + epsilon)


def windows(size, stride, padding, dilation=(1, 1), fill=0.0):
    padded = np.pad(IMAGE, [(0, 0), (0, 0), *[(p, p) for p in padding]], constant_values=fill)
    reach = [(side - 1) * step + 1 for side, step in zip(size, dilation, strict=True)]
    every = sliding_window_view(padded, reach, (2, 3))
    return every[:, :, :: stride[0], :: stride[1], :: dilation[0], :: dilation[1]]


def convolved():
    patches = windows((3, 2), (2, 1), (1, 0), (1, 2))
    halves = [slice(0, 2), slice(2, 4)]
    groups = [np.einsum("nchwij,ocij->nohw", patches[:, g], FILTERS[g]) for g in halves]
    return np.maximum(np.concatenate(groups, 1) + CHANNEL[0, :, None, None], 0)


def rotated(positions, base, count):
    turns = np.exp(1j * positions[:, None] * base ** (-np.arange(count // 2) / (count // 2)))
    pairs = (A[:, 0:count:2] + 1j * A[:, 1:count:2]) * turns
    return np.hstack([np.stack([pairs.real, pairs.imag], -1).reshape(4, count), A[:, count:]])


def attended():
    seen = np.tri(5, 4, -1, dtype=bool)[1:]
    scores = Q[..., 1:, :] @ K[..., :4, :].mT * 0.3 + MASK[1:, :4]
    return softmax(np.where(seen, scores, -np.inf), -1) @ V[..., :4, :]


def case(name, operands, expected, **options):
    return pytest.param(name, operands, options, expected, id=name)


def per_channel(row):
    return CHANNEL[row, :, None, None]


CASES = [
    case("add", [A, ROW], A + ROW),
    case("sub", [A, B], A - B),
    case("mul", [A, B], A * B),
    case("div", [A, B], A / B),
    case("scale", [A], 3 * A, factor=3),
    case("saxpy", [0.5, A, B], 0.5 * A + B),
    case("copy", [A], A),
    case("cast", [A * 9], (A * 9).astype(np.int32), dtype=np.int32),
    case("relu", [A], np.maximum(A, 0)),
    case("sigmoid", [A], sigmoid(A)),
    case("tanh", [A], np.tanh(A)),
    case("silu", [A], A * sigmoid(A)),
    case("swiglu", [A, B], A * sigmoid(A) * B),
    case("gelu", [A], A / 2 * (1 + np.vectorize(math.erf)(A / 2**0.5))),
    case("gelu", [A], A * sigmoid((8 / np.pi) ** 0.5 * (A + 0.044715 * A**3)), approximate=True),
    case("transpose", [IMAGE], IMAGE.swapaxes(0, 2), first=0, second=2),
    case("sum", [A], A.sum()),
    case("prod", [A], A.prod(0), axis=0),
    case("max", [A], A.max(1, keepdims=True), axis=1, keep_axis=True),
    case("min", [A], A.min(-1), axis=-1),
    case("argmax", [A], A.argmax(0), axis=0),
    case("dot", [A, B], (A * B).sum(0, keepdims=True), axis=0, keep_axis=True),
    case("cumsum", [A], A.cumsum(0), axis=0),
    case("softmax", [A], softmax(A, 0), axis=0),
    case("normalize", [A], A / length(A, 2), axis=0, epsilon=2),
    case("cosine_similarity", [A, B], (A * B).sum(0) / length(A, 2) / length(B, 2),
         axis=0, epsilon=2),
    case("layer_norm", [A], standardised(A + B, 1, 0.1) * ROW + OTHER_ROW,
         weight=ROW, bias=OTHER_ROW, epsilon=0.1, residual=B),
    case("rms_norm", [A], A / np.sqrt((A**2).mean(1, keepdims=True) + 1e-5) * ROW, weight=ROW),
    case("batch_norm", [IMAGE], standardised(IMAGE, (0, 2, 3), 1e-5)),
    case("batch_norm", [IMAGE],
         (IMAGE - per_channel(0)) / np.sqrt(per_channel(1) ** 2 + 0.1)
         * per_channel(2) + per_channel(3),
         mean=CHANNEL[0], variance=CHANNEL[1] ** 2, weight=CHANNEL[2],
         bias=CHANNEL[3], epsilon=0.1),
    case("rope", [A], rotated(np.array([7, 2, 3, 5]), 50.0, 16),
         positions=np.array([5, 0, 1, 3], np.int32), offset=2, base=50,
         interleaved=True, rotated=16),
    case("embedding", [A, INDICES], A[INDICES]),
    case("attention", [Q[..., 1:, :], K, V], attended(),
         causal=True, mask=MASK[1:], key_lengths=np.array(4, np.int32), scale=0.3),
    case("matmul", [A, C], np.tanh(A @ C * A[:, :1] * C[0] + C[1]),
         a_scale=A[:, :1], b_scale=C[0], bias=C[1], activation="tanh", dtype="f32", split_k=2),
    case("conv2d", [IMAGE, FILTERS], convolved(),
         stride=(2, 1), padding=(1, 0), dilation=(1, 2), groups=2,
         bias=CHANNEL[0], activation="relu"),
    case("max_pool2d", [IMAGE], windows((2, 3), (2, 3), (0, 0)).max((4, 5)), window=(2, 3)),
    case("avg_pool2d", [IMAGE], np.nanmean(windows((3, 3), (2, 2), (1, 1), fill=np.nan), (4, 5)),
         window=3, stride=2, padding=1, count_padding=False),
]  # fmt: skip


def placed(make, value):
    if not isinstance(value, np.ndarray):
        return value
    return make(value, "f32" if value.dtype == np.float64 else None)


@pytest.mark.parametrize("managed", [False, True], ids=["device", "dispatcher"])
@pytest.mark.parametrize(("name", "operands", "options", "expected"), CASES)
def test_an_operation_agrees_with_numpy(device, managed, name, operands, options, expected):
    dispatcher = wk.Dispatcher(device.info.id)
    make = dispatcher.constant if managed else device.tensor
    operands = [placed(make, value) for value in operands]
    options = {key: placed(make, value) for key, value in options.items()}
    result = getattr(wk, name)(*operands, **options)
    assert result.shape == expected.shape
    assert_allclose(result.numpy(), expected, rtol=2e-5, atol=2e-5)

    out = (dispatcher.scratch if managed else device.zeros)(result.shape, result.dtype)
    assert getattr(wk, name)(*operands, **options, out=out) is out
    assert_allclose(out.numpy(), expected, rtol=2e-5, atol=2e-5)


def test_operations_in_place_give_their_target(device):
    target, indices = device.zeros((2, 4)), device.tensor(INDICES)
    assert wk.fill(target, 9) is target
    assert wk.index_copy(target, indices, device.tensor([[1, 2], [3, 4]], "f32"), axis=1) is target
    assert target.tolist() == [[2, 9, 9, 1], [4, 9, 9, 3]]


def test_a_norm_keeps_the_residual_sum(device):
    a, b = device.tensor(A, "f32"), device.tensor(B, "f32")
    wk.rms_norm(a, residual=b, residual_out=b)
    assert_allclose(b.numpy(), A + B, atol=1e-6)


ACTIVATIONS = {
    "relu": {},
    "sigmoid": {},
    "silu": {},
    "gelu": {},
    "gelu_tanh": {"approximate": True},
}


@pytest.mark.parametrize(("name", "options"), ACTIVATIONS.items())
def test_each_activation_is_the_operation_of_its_name(device, name, options):
    a, c = device.tensor(A / 4, "f32"), device.tensor(C, "f32")
    apart = getattr(wk, name.removesuffix("_tanh"))(a @ c, **options)
    assert_allclose(wk.matmul(a, c, activation=name).numpy(), apart.numpy(), atol=1e-5)


@pytest.mark.parametrize(("format", "block_bytes", "steps"), [("q8_0", 34, 127), ("q4_0", 18, 7)])
def test_packed_weights_unpack_and_multiply(device, format, block_bytes, steps):
    blocks = wk.quantize(device.tensor(A, "f32"), format)
    assert (blocks.shape, blocks.dtype) == ((4, block_bytes), wk.u8)
    weights = wk.dequantize(blocks, format).numpy()
    assert_allclose(weights, A, atol=abs(A).max() / steps)
    x, bias = device.tensor(B, "f32"), device.tensor(ROW[:4], "f32")
    product = wk.quantized_matmul(x, blocks, format, bias=bias, activation="relu", dtype=wk.f16)
    assert product.dtype == "f16"
    assert_allclose(product.numpy(), np.maximum(B @ weights.T + ROW[:4], 0), rtol=1e-3, atol=1e-3)


def test_scaled_values_are_near_the_original(device):
    values, scale = wk.quantize_scaled(device.tensor(A, "f32"), wk.i8, axis=1)
    assert (values.dtype, scale.shape) == ("i8", (4, 1))
    assert_allclose(values.numpy() * scale.numpy(), A, atol=abs(A).max() / 254)
    out, scale_out = device.zeros(A.shape, wk.i8), device.zeros((4, 1))
    given = wk.quantize_scaled(device.tensor(A, "f32"), wk.i8, axis=1, scale_out=scale_out, out=out)
    assert given[0] is out and given[1] is scale_out
    assert (out.tolist(), scale_out.tolist()) == (values.tolist(), scale.tolist())


def test_wrong_options_are_refused(cpu, refused):
    a = cpu.zeros((1, 4, 4))
    with refused('"swish" is none of none, relu'):
        wk.matmul(a, a, activation="swish")
    for provider, name in [("cublas", "cublas"), ("hipblas", "hipblas"), ("mps", "metal")]:
        with pytest.raises(wk.Error, match=f"(?i){name}"):
            wk.matmul(a, a, provider=provider)
    with refused("one number or two"):
        wk.max_pool2d(a, (1, 2, 3))
    with refused("-1"):
        wk.rope(a, offset=-1)
    with pytest.raises(TypeError):
        wk.sum(a, axes=0)
