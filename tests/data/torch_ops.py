"""The ops beyond the basic ones, each as one call of PyTorch's."""

import nanfuzz
import torch
from torch.nn import functional

OPS = {
    "cummax": torch.cummax,
    "cummin": torch.cummin,
    "scattermax": lambda x, ids, value: value.scatter_reduce_(0, ids, x, "amax"),
    "segmin": lambda x, offsets: torch.segment_reduce(x, "min", offsets=offsets),
    "maxpool": lambda x, *p: functional.max_pool2d(x, p[:2], p[2:4], p[4:], return_indices=True),
    "adaptive-maxpool": lambda x, *out: functional.adaptive_max_pool2d(x, out, return_indices=True),
    "minimum": torch.minimum,
    "clamp": torch.clamp,
    "topk": lambda x, axis, k: torch.topk(x, k, axis),
    "sort": lambda x, axis: torch.sort(x, axis),
    "kth": lambda x, axis, k: torch.kthvalue(x, k, axis),
    "softmax": torch.softmax,
    "logsoftmax": torch.log_softmax,
    "logsumexp": torch.logsumexp,
}
ANY_TIE = {"base": "numpy", "ties": "any", "nan_ties": "any"}


@nanfuzz.target(op=list(OPS), dtype="f32,f64", array="torch", takes="strided", contract=ANY_TIE)
def everything(*arguments, op):
    result = OPS[op](*arguments)
    return tuple(result) if isinstance(result, tuple) else result
