"""Guards against the ways in which a function of PyTorch's tensors can seem right and not be."""

import ctypes
import re
from collections import Counter, deque
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

FILLS = re.compile("zero|ones|full|^fill")
BUSY_CYCLES = 2_000_000  # about a millisecond
MOST_KEPT = 1024  # of the latest tensors; a loop over rows makes more than a device can hold


def tensors_in(values: Any) -> list[torch.Tensor]:
    return [x for x in tree_leaves(values) if isinstance(x, torch.Tensor)]


def have_same_bytes(a: torch.Tensor, b: torch.Tensor) -> bool:
    if a.dtype != b.dtype or a.numel() != b.numel() or a.device != b.device:
        return False
    a, b = (x.reshape(-1).clone(memory_format=torch.contiguous_format) for x in (a, b))
    return bool(torch.equal(a.view(torch.uint8), b.view(torch.uint8)))


def storage_of(x: torch.Tensor) -> int:
    return int(x.untyped_storage()._cdata)


def fills_storage(x: torch.Tensor) -> bool:
    return bool(x.numel() * x.element_size() == x.untyped_storage().nbytes())


def tensors_read(name: str, args: Any, kwargs: Any) -> list[torch.Tensor]:
    """All of an op's but those whose whole storage it overwrites."""
    written = tensors_in([(kwargs or {}).get("out"), args[:1] * (name == "copy_")])
    read = tensors_in((args, kwargs))
    for x in filter(fills_storage, written):
        del read[[y is x for y in read].index(True)]
    return read


class OpRecorder(TorchDispatchMode):  # type: ignore[misc]
    """Keeps a copy of each tensor that PyTorch's own ops make from the inputs alone."""

    def __init__(self) -> None:
        super().__init__()
        self.ops: Counter[str] = Counter()
        # By storage. One that a kernel may have written has None in place of the copy.
        self.made: dict[int, tuple[torch.Tensor, torch.Tensor | None]] = {}
        self.computed: deque[torch.Tensor] = deque(maxlen=MOST_KEPT)
        self.filled: set[int] = set()  # storages in which the last op put a constant

    @classmethod
    def _should_skip_dynamo(cls) -> bool:  # else the first op takes seconds to import it
        return False

    def is_pytorchs(self, x: torch.Tensor) -> bool:
        own, copy = self.made.get(storage_of(x), (x, x))
        return copy is own or (copy is not None and have_same_bytes(own, copy))

    def __torch_dispatch__(self, op: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = op.overloadpacket.__name__
        if op.namespace != "aten" or op.is_view:
            return op(*args, **kwargs or {})
        read = tensors_read(name, args, kwargs)
        is_pytorchs = "empty" not in name and all(map(self.is_pytorchs, read))
        result = op(*args, **kwargs or {})
        self.ops[name.rstrip("_")] += 1
        for x in tensors_in(result):
            copy = x.clone() if is_pytorchs else None
            self.made.pop(storage_of(x), None)  # so that it becomes the latest
            self.made[storage_of(x)] = x, copy
            if is_pytorchs and not fills_storage(x):  # a kernel may yet write the rest
                whole = x.new_empty(0, dtype=torch.uint8).set_(x.untyped_storage())
                self.made[storage_of(x)] = whole, whole.clone()
            if FILLS.search(name):
                self.filled.add(storage_of(x))
            elif copy is not None:
                self.filled.discard(storage_of(x))
                self.computed.append(copy)
        for oldest in list(islice(self.made, max(len(self.made) - MOST_KEPT, 0))):
            del self.made[oldest]
            self.filled.discard(oldest)
        return result

    def has_made(self, results: Any) -> bool:
        """Whether each is a view or a copy of what PyTorch computed."""
        storages = self.made.keys() - self.filled
        return all(
            (storage_of(x) in storages and self.is_pytorchs(x))
            or any(have_same_bytes(x, y) for y in self.computed)
            for x in tensors_in(results)
        )


def call_behind_other_work(
    call: Callable[[], Any], inputs: Sequence[Any], worker: ctypes.CDLL, delays_others: bool
) -> Any:
    """Calls it while the current stream is still making its inputs, and takes its results in that
    stream's order. Work on a stream that does not wait then goes wrong; or with `delays_others`,
    work on one that is not waited for."""
    tensors = [x for x in tensors_in(inputs) if x.is_floating_point() and x.element_size() > 1]
    copies = [x.clone() for x in tensors]
    for x in tensors:
        x.zero_()
    torch.cuda.synchronize()
    torch.cuda._sleep(BUSY_CYCLES)
    for x, copy in zip(tensors, copies, strict=True):
        x.copy_(copy)
    own = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
    worker.nf_python_delay_other_streams(delays_others, own)
    try:
        results = call()
    finally:
        worker.nf_python_delay_other_streams(False, own)
    return {name: x.clone() if isinstance(x, torch.Tensor) else x for name, x in results.items()}
