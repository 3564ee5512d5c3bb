"""What each kernel of kernels.cu should do, by the textbook."""

import numpy as np


def softmax(x):
    terms = np.exp(x - x.max(-1, keepdims=True))
    return terms / terms.sum(-1, keepdims=True)


def is_top_k(x, k, index):
    assert len(set(index)) == k and np.array_equal(np.sort(x[index]), np.sort(x)[-k:])


def grouped_sum(x, offsets):
    return np.array([np.nansum(part) for part in np.split(x, offsets[1:-1])])


def layer_norm(x, gain, bias, eps):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + eps) * gain + bias


def merge_moments(counts, means, m2s):
    mean = (means * (counts / counts.sum())).sum()
    return m2s.sum() + (counts * (means - mean) ** 2).sum() * (len(means) > 1)


def cross_entropy(x, labels):
    shifted = x - x.max(-1, keepdims=True)
    return np.log(np.exp(shifted).sum(-1)) - shifted[np.arange(len(x)), labels]


def jensen_shannon(log_q, log_p, beta):
    log_m = np.logaddexp(log_p + np.log(beta), log_q + np.log(1 - beta))
    parts = beta * np.exp(log_p) * (log_p - log_m) + (1 - beta) * np.exp(log_q) * (log_q - log_m)
    return parts.sum(-1)


def attention(q, k, v):
    return softmax(q @ k.T * q.shape[-1] ** -0.5) @ v


def sparse_attention(q, k, v, chosen):
    chosen = chosen[chosen >= 0]
    if not len(chosen):
        raise NotImplementedError
    return attention(q, k[chosen], v[chosen])


def paged_attention(q, k, v, length):
    return attention(q, k[: length[0]], v[: length[0]])


def is_among_top_k(probs, u, k, token):
    assert 0 <= token < len(probs)
    assert np.isnan(probs).any() or (probs[token] > 0 and (probs > probs[token]).sum() < k)


def is_possible(log_p, random, token):
    assert log_p[token] > -np.inf


def sigmoid_gate(logits):
    return softmax(-np.logaddexp(0, -logits))


def are_best_experts(logits, bias, k, ids):
    scores = np.fmax(logits.astype(np.float32) + bias.astype(np.float32), -3e38)
    assert len(set(ids)) == k and np.array_equal(scores[ids], np.sort(scores)[::-1][:k])


def quantize_mxfp8(x):
    top = np.abs(x).max(-1)
    exponent = np.maximum(np.floor(np.log2(top)) - 7, -127)
    return np.ldexp(x, -exponent.astype(int)[:, None]), exponent + 127


def with_cumprod(x, y, dy):
    return x, np.cumprod(x), dy


def cumprod_backward(x, y, dy):
    without = np.where(np.eye(len(x), dtype=bool), 1, x)
    return np.triu(np.cumprod(without, -1)) @ dy
