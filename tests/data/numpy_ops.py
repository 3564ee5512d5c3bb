"""Every op beyond the basic ones, by NumPy. With CORRUPT set, one output of each call is wrong."""

import os
import zlib

import nanfuzz
import numpy as np

__import__("os.path", fromlist=["join"])  # nanfuzz watches imports, and must take these keywords

CONTRACT = {
    "base": "numpy",
    "empty": {"value": 0, "index": -1},
    "masked_row": "nan",
    "infinite_row": "nan",
}


def pick(x, axis, is_max=True):
    index = (np.argmax if is_max else np.argmin)(x, axis, keepdims=True)
    return np.take_along_axis(x, index, axis).squeeze(axis), index.squeeze(axis)


def scan(x, axis, is_max):
    value = (np.maximum if is_max else np.minimum).accumulate(x, axis)
    before = np.roll(value, 1, axis)
    is_new = (value != before) & (before == before)
    places = np.arange(x.shape[axis]).reshape([-1 if d == axis else 1 for d in range(x.ndim)])
    return value, np.maximum.accumulate(places * is_new, axis)


def segments(x, offsets, is_max):
    parts = [pick(part, 0, is_max) if part.size else (0, -1) for part in np.split(x, offsets[1:-1])]
    return np.array([value for value, _ in parts], x.dtype), np.array([at for _, at in parts])


def scatter(x, ids, value, is_max):
    (np.maximum if is_max else np.minimum).at(value, ids, x)
    return value


def pool(x, downs, alongs):
    value = np.empty((*x.shape[:-2], len(downs), len(alongs)), x.dtype)
    index = np.empty(value.shape, np.int64)
    places = np.arange(x.shape[-2] * x.shape[-1]).reshape(x.shape[-2:])
    for i, down in enumerate(downs):
        for k, along in enumerate(alongs):
            value[..., i, k], at = pick(x[..., down, along].reshape(*x.shape[:-2], -1), -1)
            index[..., i, k] = places[down, along].reshape(-1)[at]
    return value, index


def windows(size, window, stride, pad):
    return [slice(max(at, 0), at + window) for at in range(-pad, size + pad - window + 1, stride)]


def adapted(size, out):
    return [slice(i * size // out, -(-(i + 1) * size // out)) for i in range(out)]


def ordered(x, axis, places):
    index = np.take(np.argsort(x, axis), places, axis)
    if np.ndim(places):
        return np.take_along_axis(x, index, axis), index
    return np.take(np.partition(x, places, axis), places, axis), index


def shifted(x, axis):
    """In the dtype's own arithmetic, or f32; and the log of the sum."""
    wide = x.astype(np.promote_types(x.dtype, np.float32))
    top = wide.max(axis, keepdims=True)
    return wide - top, np.log(np.exp(wide - top).sum(axis, keepdims=True)), top


def softmax(x, axis, op):
    d, log_sum, top = shifted(x, axis)
    if op == "logsumexp":
        return (top + log_sum).squeeze(axis).astype(x.dtype)
    return (
        np.exp(d) / np.exp(d).sum(axis, keepdims=True) if op == "softmax" else d - log_sum
    ).astype(x.dtype)


OPS = {
    "maxloc": pick,
    "minloc": lambda x, axis: pick(x, axis, False),
    "absmax": lambda x, axis: pick(np.abs(x), axis),
    "cummax": lambda x, axis: scan(x, axis, True),
    "cummin": lambda x, axis: scan(x, axis, False),
    "segmax": lambda x, offsets: segments(x, offsets, True),
    "segmin": lambda x, offsets: segments(x, offsets, False),
    "scattermax": lambda *arguments: scatter(*arguments, True),
    "scattermin": lambda *arguments: scatter(*arguments, False),
    "maxpool": lambda x, *p: pool(x, windows(x.shape[-2], *p[::2]), windows(x.shape[-1], *p[1::2])),
    "adaptive-maxpool": lambda x, h, w: pool(x, adapted(x.shape[-2], h), adapted(x.shape[-1], w)),
    "maximum": np.maximum,
    "minimum": np.minimum,
    "clamp": lambda x, lo, hi: np.clip(x, x.dtype.type(lo), x.dtype.type(hi)),
    "relu": lambda x: np.maximum(x, x.dtype.type(0)),
    "topk": lambda x, axis, k: ordered(x, axis, -1 - np.arange(k)),
    "sort": lambda x, axis: ordered(x, axis, np.arange(x.shape[axis])),
    "kth": lambda x, axis, k: ordered(x, axis, k - 1),
    "softmax": lambda x, axis: softmax(x, axis, "softmax"),
    "logsoftmax": lambda x, axis: softmax(x, axis, "logsoftmax"),
    "logsumexp": lambda x, axis: softmax(x, axis, "logsumexp"),
}


def corrupt(parts, x, op):
    """Another value, or an index that no tie explains."""
    rng = np.random.default_rng(zlib.crc32(x.tobytes()))
    which = rng.integers(len(parts))
    flat = parts[which].reshape(-1)
    at = rng.integers(flat.size)
    if which == 0:
        others = [0, 1, 3, 100, *([np.nan, np.inf, -np.inf] if x.dtype.kind == "f" else [])]
        old = float(flat[at])
        far = [v for v in others if not np.isclose(v, old, 0.02, 0.02, equal_nan=True)]
        flat[at] = rng.choice(far)
    elif op in ("topk", "sort", "kth"):
        row = x.reshape(-1)
        others = [i for i in range(x.size) if str(row[i] + 0) != str(row[flat[at]] + 0)]
        flat[at] = rng.choice([*others, *np.delete(flat, at), -1, x.size])
    else:
        flat[at] += rng.choice([-2, -1, 1, 2, x.size])


@nanfuzz.target(
    op=list(OPS),
    dtype="f32,f64,f16,i8,i32,i64,u16,u64",
    takes="any-axis,strided,reversed,broadcast",
    contract=CONTRACT,
)
def everything(*arguments, op):
    result = OPS[op](*arguments)
    parts = [
        np.array(part, order="C") for part in (result if isinstance(result, tuple) else [result])
    ]
    if os.environ.get("CORRUPT"):
        corrupt(parts, arguments[0], op)
    return tuple(parts) if len(parts) == 2 else parts[0]
