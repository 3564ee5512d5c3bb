"""The reference against NumPy, with ml_dtypes for the narrow types."""

import math
import random
import subprocess
import warnings

import ml_dtypes
import numpy as np

DTYPES = [
    np.float32,
    np.float64,
    np.float16,
    ml_dtypes.bfloat16,
    ml_dtypes.float8_e4m3fn,
    ml_dtypes.float8_e5m2,
]
BY_EXTREME, BY_NAN, BY_ALL_NAN, BY_SIGNALLING, BY_NOTHING = 0, 1, 4, 7, 8
CASES = 100_000


def make_pool(dtype, rng):
    """Bit patterns: the specials of both signs, then random ones."""
    info, size = ml_dtypes.finfo(dtype), np.dtype(dtype).itemsize
    unsigned, sign = np.dtype(f"u{size}"), 1 << (8 * size - 1)
    numbers = np.array([0, 1, 2, info.smallest_subnormal, info.tiny, info.max, np.nan], dtype)
    bits = [int(b) for b in numbers.view(unsigned)]
    bits += [bits[1] + 1, bits[5] + 1, min(bits[5] + 2, sign - 1), sign - 1]  # inf, and odd NaNs
    bits += [b | sign for b in bits]
    return np.array(bits + [rng.getrandbits(8 * size) for _ in bits], unsigned)


def make_view(rng):
    rank = rng.choice([0, 1, 1, 2, 2, 2, 3, 3, 4, 5, 6, 7, 8])
    longest = [1, 300, 9, 5, 3, 3, 2, 2, 2][rank]
    shape = [0 if rng.random() < 0.01 else rng.randint(1, longest) for _ in range(rank)]
    strides, step = [0] * rank, 1
    for d in rng.sample(range(rank), rank):
        step *= rng.choice([1, 1, 1, 2])
        strides[d] = step * rng.choice([1, 1, 1, 1, -1, 0])
        step *= max(shape[d], 1)
    return shape, strides, rng.randint(0, 3), [d for d in range(rank) if rng.random() < 0.55]


def numpy_answer(x, axes, is_max, skips_nan):
    """Values and indices. NumPy's arg functions take one axis, so the reduced ones are merged."""
    kept = [d for d in range(x.ndim) if d not in axes]
    length = math.prod(x.shape[d] for d in axes)
    rows = x.transpose(kept + axes).reshape(math.prod(x.shape[d] for d in kept), length)
    if x.size == 0:
        return np.zeros(len(rows), x.dtype), np.zeros(len(rows), np.int64)
    if not skips_nan:
        value = (np.max if is_max else np.min)(x, axis=tuple(axes))
        return np.ravel(value), (np.argmax if is_max else np.argmin)(rows, axis=1)
    # nanargmax may pick a NaN beside -inf, which the preset rules out; so the first equal one.
    wide = rows.astype(np.float64)
    value = (np.nanmax if is_max else np.nanmin)(np.where(np.isnan(wide), np.nan, wide), axis=1)
    return value.astype(x.dtype), np.argmax(wide == value[:, None], axis=1)


def make_case(rng, numpy_rng, pools):
    which, op, skips_nan = rng.randrange(6), rng.randrange(6), rng.random() < 0.3
    shape, strides, offset, axes = make_view(rng)
    extents = [(n - 1) * s for n, s in zip(shape, strides, strict=True)] if all(shape) else None
    span = offset + (1 + sum(map(abs, extents)) if extents is not None else 0)
    pool = pools[which][numpy_rng.integers(len(pools[which]), size=rng.choice([2, 3, 6, 30]))]
    memory = pool[numpy_rng.integers(len(pool), size=span)]
    origin = offset - sum(e for e in extents or [] if e < 0)
    x = np.lib.stride_tricks.as_strided(
        memory[origin:], shape, [s * memory.itemsize for s in strides]
    ).view(DTYPES[which])
    value, index = numpy_answer(x, axes, op % 2 == 0, skips_nan)
    padding = [0] * (8 - len(shape))
    head = [
        skips_nan,
        op,
        which,
        len(shape),
        sum(1 << d for d in axes),
        *shape,
        *padding,
        *strides,
        *padding,
        offset,
    ]
    peer = np.stack([value.view(memory.dtype).astype(np.uint64), index.astype(np.uint64)], axis=1)
    return np.array(head, np.int64).tobytes() + memory.tobytes() + peer.tobytes(), which, peer


def test_reference_agrees_with_numpy(prefix):
    rng, numpy_rng = random.Random(1), np.random.default_rng(1)
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        pools = [make_pool(dtype, rng) for dtype in DTYPES]
        records, dtypes, peers = zip(
            *(make_case(rng, numpy_rng, pools) for _ in range(CASES)), strict=True
        )
        output = subprocess.run(
            prefix / "tests" / "reference_driver",
            input=b"".join(records),
            capture_output=True,
            check=True,
        ).stdout
        by, value, index, verdict = np.frombuffer(output, np.uint64).reshape(-1, 4).T
        peer = np.concatenate(peers)
        dtype_of = np.repeat(dtypes, [len(p) for p in peers])

        assert len(by) == len(peer)
        assert not verdict.any(), "the verdict refuses a result of NumPy's"
        assert set(by) == {BY_EXTREME, BY_NAN, BY_ALL_NAN, BY_SIGNALLING, BY_NOTHING}
        chosen = (by == BY_EXTREME) | (by == BY_NAN)
        assert chosen.mean() > 0.9
        assert (index == peer[:, 1])[chosen].all()
        for which, dtype in enumerate(DTYPES):
            rows = (chosen | (by == BY_ALL_NAN)) & (dtype_of == which)
            ours, theirs = (
                bits[rows].astype(pools[which].dtype).view(dtype).astype(np.float64)
                for bits in (value, peer[:, 0])
            )
            assert np.array_equal(ours, theirs, equal_nan=True)
