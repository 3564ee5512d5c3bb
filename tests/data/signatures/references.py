import numpy as np


def add_rms_norm(x, residual, w, eps):
    total = x + residual
    return total, total / np.sqrt((total * total).mean(-1, keepdims=True) + eps) * w


def scale_rows(x, factor):
    return x * factor


def total(x, axis):
    return x.astype(np.float64).sum(axis)


def weighted_sum(x, w):
    return (x * w).sum(-1)


def raises(x, factor):
    raise ValueError("my own mistake")


def two_results(x, factor):
    return x, x


def wrong_shape(x, factor):
    return np.concatenate([x, x], -1)


def declines(x, factor):
    return np.ma.masked_array(x * factor, np.arange(x.size).reshape(x.shape) > x.size / 100 - 1)


def undefined(x, factor):
    return x * np.nan
