"""Tensors against NumPy: copies in and out, views, subscripts and operators."""

import copy
import operator
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import wavekiln as wk

NUMPY_TYPES = ["bool", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
BLOCK = np.arange(60, dtype=np.float32).reshape(3, 4, 5)


def same(tensor, expected):
    assert_array_equal(tensor.numpy(), expected, strict=True)


@pytest.mark.parametrize("name", NUMPY_TYPES)
def test_each_of_numpys_types_comes_back(device, name):
    array = np.array([[0, 1, 100], [3, 0, 5]]).astype(name)
    tensor = device.tensor(array)
    same(tensor, array)
    assert tensor.dtype.itemsize == array.itemsize
    assert device.empty(1, array.dtype).dtype is tensor.dtype
    item = tensor[0, 2].item()
    assert (item, type(item)) == (array[0, 2].item(), type(array[0, 2].item()))


@pytest.mark.parametrize(
    "array",
    [
        BLOCK.T,
        BLOCK[::-1, 1:, ::-2],
        np.broadcast_to(BLOCK[0, 0], (7, 5)),
        BLOCK.astype(">f4"),
        np.frombuffer(b"x" + BLOCK.tobytes(), np.float32, offset=1),
        np.rec.fromarrays([np.zeros(3, "u1"), BLOCK[:, 0, 0]]).f1,
        BLOCK[:, :0],
        np.float32(2.5),
    ],
    ids=[
        "transposed",
        "backwards",
        "broadcast",
        "big-endian",
        "unaligned",
        "field",
        "empty",
        "0-d",
    ],
)
def test_any_layout_is_copied_in(device, array):
    same(device.tensor(array), np.array(array, np.float32))


def test_a_tensor_is_a_copy(device):
    array = np.ones(3, np.float32)
    tensor = device.tensor(array)
    again = device.tensor(tensor)
    array[:] = 0
    tensor.numpy()[:] = 0
    wk.fill(again, 0)
    assert tensor.tolist() == [1, 1, 1]


def test_data_that_no_tensor_can_hold_is_refused(device, refused):
    with refused("complex"):
        device.tensor(np.zeros(2, complex))
    with refused("<U"):
        device.tensor(["a"])
    with refused("inhomogeneous"):
        device.tensor([[1], [2, 3]])
    with refused("300"):
        device.tensor([300], "u8")


@pytest.mark.parametrize(
    ("dtype", "bits", "values"),
    [
        (wk.bf16, [0x3F80, 0xC020, 0x3EAB], [1, -2.5, 171 / 512]),
        (wk.f8e4m3, [0x38, 0xC2, 0x2B], [1, -2.5, 11 / 32]),
        (wk.f8e5m2, [0x3C, 0xC1, 0x35], [1, -2.5, 5 / 16]),
    ],
)
def test_floats_that_numpy_lacks_round_in_and_widen_out(device, dtype, bits, values):
    tensor = device.tensor([1, -2.5, 1 / 3], dtype)
    assert tensor.dtype is dtype
    assert tensor.reinterpret(f"u{8 * dtype.itemsize}").tolist() == bits
    same(tensor, np.array(values, np.float32))
    assert tensor[2].item() == values[2]
    moved = wk.open_device("simulated").tensor(tensor[::2])
    assert (moved.dtype, moved.tolist()) == (dtype, values[::2])


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_the_arrays_of_ml_dtypes_keep_their_type(device, name):
    array = BLOCK.astype(getattr(pytest.importorskip("ml_dtypes"), name))[:, ::-1]
    tensor = device.tensor(array)
    assert tensor.dtype.itemsize == array.itemsize
    same(tensor, array.astype(np.float32))


@pytest.mark.parametrize(
    "index",
    [1, -1, np.int64(2), (), None, ..., np.s_[1:], np.s_[::2, -3:, 4], np.s_[..., 1::3],
     np.s_[None, 2, ..., None], np.s_[5:9], np.s_[2:1], np.s_[:, :: 2**62], (2, 3, 4)],
    ids=str,
)  # fmt: skip
def test_a_subscript_is_numpys_view(cpu, index):
    tensor, expected = cpu.tensor(BLOCK), BLOCK.copy()
    same(tensor[index], np.asarray(expected[index]))
    tensor[index] = -1
    expected[index] = -1
    same(tensor, expected)


def test_wrong_subscripts_are_refused(device, refused):
    tensor = device.tensor(BLOCK)
    for index in (3, -4, (0, 0, 0, 0), (..., ...)):
        with pytest.raises(IndexError):
            tensor[index]
    for index in (1.0, True, [0, 1], "a", tensor):
        with pytest.raises(TypeError):
            tensor[index]
    with refused("backwards"):
        tensor[::-1]


def test_assignment_broadcasts_and_converts(device):
    tensor = device.zeros((3, 2))
    tensor[:2] = [1, 2]
    tensor[2] = device.tensor([5, 6], "i32")
    tensor[:, 1] += 10
    tensor[1:] = tensor[:-1]
    assert tensor.tolist() == [[1, 12], [1, 12], [1, 12]]


def test_copy_from_wants_the_same_shape(device, refused):
    tensor = device.zeros((2, 2))
    tensor.copy_from([[1, 2], [3, 4]])
    tensor[:, 0].copy_from(np.array([7, 8]))
    tensor[0].copy_from(tensor[1])
    assert tensor.tolist() == [[8, 4], [8, 4]]
    with refused("the source is 4"):
        tensor.copy_from([1, 2, 3, 4])


def test_views_have_numpys_shapes_and_strides(device, refused):
    tensor = device.tensor(BLOCK)
    windows = np.lib.stride_tricks.as_strided(BLOCK.ravel()[2:], (4, 3), (4, 4))
    for view, expected in [
        (tensor.T, BLOCK.T),
        (tensor.transposed(), BLOCK.swapaxes(-2, -1)),
        (tensor.permute(1, 2, 0), BLOCK.transpose(1, 2, 0)),
        (tensor.reshape(-1, 10), BLOCK.reshape(-1, 10)),
        (tensor.reshape((60,)), BLOCK.ravel()),
        (tensor[:, :1].broadcast_to((3, 2, 5)), np.broadcast_to(BLOCK[:, :1], (3, 2, 5))),
        (tensor.as_strided((4, 3), (1, 1), 2), windows),
        (tensor.reinterpret(np.uint32), BLOCK.view(np.uint32)),
    ]:
        same(view, expected)
        assert view.may_overlap(tensor)
        assert view.strides == tuple(stride // 4 for stride in expected.strides)
        assert (view.ndim, view.size, len(view)) == (expected.ndim, expected.size, len(expected))
        assert view.is_contiguous == expected.flags.c_contiguous
    same(tensor.T.reshape(-1), BLOCK.T.ravel())
    assert not tensor.T.contiguous().may_overlap(tensor)
    with refused("no multiple of 7"):
        tensor.reshape(7, -1)
    with refused("only one"):
        tensor.reshape(-1, -1)


def test_a_tensor_iterates_and_converts(device, refused):
    tensor = device.tensor([2.5, 0], "f32")
    assert [(float(one), int(one), bool(one)) for one in tensor] == [(2.5, 2, True), (0, 0, False)]
    assert_array_equal(np.asarray(tensor, np.float64), [2.5, 0], strict=True)
    with refused("exactly one"):
        bool(tensor)
    with pytest.raises(TypeError):
        iter(tensor[0])
    with pytest.raises(ValueError, match="from_dlpack"):
        np.asarray(tensor, copy=False)


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv"])
def test_operators_take_tensors_and_numbers(device, name):
    apply, in_place = getattr(operator, name), getattr(operator, f"i{name}")
    a, b = BLOCK + 1, BLOCK[0, 1]
    x, y = device.tensor(a), device.tensor(b)
    for ours, theirs in [((x, y), (a, b)), ((x, 3), (a, 3)), ((np.float32(0.5), x), (0.5, a))]:
        assert_allclose(apply(*ours).numpy(), apply(*theirs), rtol=1e-6, strict=True)
    assert in_place(x, y) is x
    assert_allclose(x.numpy(), apply(a, b), rtol=1e-6)


def test_a_number_takes_the_tensors_type_unless_it_is_of_a_higher_kind(cpu, refused):
    small = np.array([1, 200], np.uint8)
    for formula in (lambda a: a + 100, lambda a: a * 0.5, lambda a: a / 256, operator.neg):
        same(formula(cpu.tensor(small)), formula(small))
    same(cpu.tensor([True]) + 1, np.array([2]))
    assert (cpu.tensor([1], "bf16") * 2.5).dtype == "bf16"
    with refused("300 does not fit"):
        cpu.tensor(small) + 300


def test_negation_keeps_the_sign_of_zero_and_at_multiplies(device):
    assert np.signbit((-device.zeros(1)).item())
    same(device.tensor(BLOCK[0]) @ device.tensor(BLOCK[1]).T, BLOCK[0] @ BLOCK[1].T)


def test_an_operator_never_moves_the_work_to_numpy(device):
    tensor = device.tensor(BLOCK)
    for a, b in [(tensor, BLOCK), (BLOCK, tensor), (tensor, "a"), (tensor, None)]:
        for apply in (operator.add, operator.matmul):
            with pytest.raises(TypeError):
                apply(a, b)


def test_a_comparison_is_refused_rather_than_false(device):
    tensor = device.zeros(2)
    for compare in (lambda: tensor[0] == 0, lambda: tensor != tensor[:], lambda: 0 in tensor):
        with pytest.raises(TypeError, match="no comparison"):
            compare()
    assert tensor in {tensor} and tensor not in (None, "a")


def test_repr_shows_values_and_shortens_them_as_numpy_does(cpu):
    assert repr(cpu.tensor([1.5, 2], "bf16")) == "Tensor([1.5, 2. ], dtype=bf16, device=cpu:0)"
    array = np.arange(6000, dtype=np.int32).reshape(2, 50, 60)
    values = np.array2string(array, separator=", ", prefix="Tensor(")
    assert (
        repr(cpu.tensor(array)) == f"Tensor({values}, shape=(2, 50, 60), dtype=i32, device=cpu:0)"
    )


def test_repr_works_without_the_device():
    tensor = wk.open_device("simulated").zeros(2)
    wk.simulate_device_loss(tensor.device)
    assert "was lost" in repr(tensor)


def test_an_integer_of_any_width_serves_as_a_float(device, refused):
    huge = 2**70
    tensor = device.tensor([huge, 0.5, 0], "f32")
    tensor[2] = -huge
    assert (tensor / huge).tolist() == [1, 0.5 / huge, -1]
    assert wk.fill(tensor, huge)[1].item() == device.tensor(huge, "bf16").item() == huge
    with refused("64 bits"):
        device.zeros(1, "i32") + huge
    with refused("too large"):
        device.tensor([huge], "u64")
    with pytest.raises(IndexError):
        tensor[huge]


def test_numpys_scalars_count_as_pythons(cpu):
    same(cpu.tensor([True, False]) * np.True_, np.array([True, False]))
    assert (cpu.zeros(1) * np.float64(2)).dtype == "f32"
    assert cpu.zeros(np.array(6)).reshape(np.array(6)).shape == (6,)


@pytest.mark.parametrize("dtype", ["f32", "bool", "bf16", "f8e5m2"])
@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda t: pickle.loads(pickle.dumps(t))]
)
def test_pickle_and_copy_give_a_tensor_of_its_own(device, dtype, clone):
    whole = device.tensor(BLOCK, dtype)
    for view in (whole.T[::2], whole[1, 1, 1], whole[:0]):
        again = clone(view)
        assert (again.device, again.dtype, again.may_overlap(whole)) == (device, dtype, False)
        same(again, view.numpy())


def test_a_pickle_of_the_first_release_is_read():
    sample = Path(__file__).parents[2] / "surface/samples/tensor-1.0.pickle"
    tensor = pickle.loads(sample.read_bytes())
    assert (tensor.device.info.backend, tensor.dtype) == ("simulated", wk.bf16)
    assert tensor.tolist() == [[1, -2.5], [0.375, 256]]


def test_one_element_is_formatted_as_its_number(device):
    tensor = device.tensor(2.5, "f32")
    assert (f"{tensor:.2f}", f"{tensor}") == ("2.50", repr(tensor))


def test_any_byte_but_zero_is_true(device):
    mask = np.array([255, 2, 0], np.uint8).view(bool)
    assert device.tensor(mask).reinterpret("u8").tolist() == [1, 1, 0]
    same(device.tensor(mask[0]), np.array(True))
