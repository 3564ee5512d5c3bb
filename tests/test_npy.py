""".npy files, as NumPy writes them."""

import io

import ml_dtypes
import numpy as np
import pytest

TARGET = "builtin/skip@cpu"
ARRAY = np.array([[[1, -0.0], [np.nan, 2], [3, 0.5]], [[4, 5], [6, 7], [8, 9]]])
VALUES = [1, "-0", "nan", 2, 3, "0.5", 4, 5, 6, 7, 8, 9]


def saved(array, version=None):
    out = io.BytesIO()
    np.lib.format.write_array(out, array, version)
    return out.getvalue()


def read_back(nanfuzz, content, *options):
    """The case of a finding: a target that skips NaN fails this contract."""
    result = nanfuzz(
        "replay",
        TARGET,
        nanfuzz.write("a b.npy", content),
        "--op=max",
        "--contract=numpy",
        *options,
        status=1,
    )
    return nanfuzz.case(result["findings"][0])


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f4", ">f4", ">f8", ">f2"])
def test_each_version_order_and_byte_order(nanfuzz, version, order, dtype):
    case = read_back(nanfuzz, saved(ARRAY.astype(dtype, order=order), version))
    assert (case["shape"], case["axes"], case["values"]) == ([2, 3, 2], [2], VALUES)
    assert case["dtype"] == f"f{8 * int(dtype[2])}" and case.get("strides") == (
        [1, 2, 6] if order == "F" else None
    )


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("bf16", ml_dtypes.bfloat16),
        ("f8e4m3", ml_dtypes.float8_e4m3fn),
        ("f8e5m2", ml_dtypes.float8_e5m2),
    ],
)
def test_narrow_types_and_axes(nanfuzz, name, dtype):
    case = read_back(nanfuzz, saved(ARRAY.astype(dtype)), "--dtype", name, "--axes=0,-1")
    assert (case["dtype"], case["axes"], case["values"][:6]) == (name, [0, 2], VALUES[:6])


def test_a_dumped_tensor_is_minimized(nanfuzz):
    x = np.random.default_rng(1).normal(size=(40, 1001)).astype("f4")
    x[17, 1000] = np.nan
    result = nanfuzz(
        "minimize", "faults/nan-in-tail@cpu", nanfuzz.write("dump.npy", saved(x)), status=1
    )
    assert result["findings"][0]["shape"] == [1, 513]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (b"", "not a .npy file"),
        (b"PK\3\4" + bytes(20), "a .npz archive"),
        (saved(ARRAY)[:-1], "95 bytes of data, and its shape needs 96"),
        (saved(ARRAY)[:40], "cut short"),
        (saved(np.zeros(3, complex)), "<c16, is not a float or an integer"),
        (saved(np.zeros([1] * 9)), "limit on rank"),
        (saved(ARRAY.astype(ml_dtypes.bfloat16)), "--dtype"),
        (saved(ARRAY).replace(b"NUMPY\1", b"NUMPY\4"), "version 4"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_named(nanfuzz, content, text):
    error = nanfuzz("replay", TARGET, nanfuzz.write("bad.npy", content), status=2)["error"]
    assert error.startswith("bad.npy: ") and text in error
