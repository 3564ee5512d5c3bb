"""Functions whose source is copied into repros. Each may use `np`, and nothing else from here."""

from __future__ import annotations

from typing import Any

import numpy as np


def load_file(path: str) -> Any:
    """Imports a file, as a part of its package if it is in one."""
    import importlib.util
    import pathlib
    import sys

    file = pathlib.Path(path).resolve()
    root, name = file.parent, file.stem
    while (root / "__init__.py").exists():
        root, name = root.parent, f"{root.name}.{name}"
    sys.path.insert(0, str(root))
    if "." in name:
        return importlib.import_module(name)
    spec: Any = importlib.util.spec_from_file_location(name + "_" * (name in sys.modules), file)
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    return sys.modules[spec.name]


def stand_in_for_nanfuzz() -> dict[str, Any]:
    """Lets a file that imports nanfuzz load without it, and collects its targets."""
    import sys
    from unittest import mock

    targets: dict[str, Any] = {}
    stand_in: Any = sys.modules.setdefault("nanfuzz", mock.MagicMock())
    stand_in.target = lambda name=None, **_: lambda f: targets.setdefault(name or f.__name__, f)
    return targets


def to_numpy(result: Any) -> Any:
    if hasattr(result, "detach"):  # PyTorch, whose narrow types NumPy lacks
        narrow = result.is_floating_point() and result.element_size() < 4
        if narrow and "torch.float16" not in str(result.dtype):
            import ml_dtypes
            import torch

            dtype = getattr(ml_dtypes, str(result.dtype).removeprefix("torch."))
            bits = result.view(torch.int16 if result.element_size() == 2 else torch.int8)
            return bits.cpu().numpy().view(dtype)
        return result.detach().cpu().numpy()
    return (
        result.get()
        if hasattr(result, "__cuda_array_interface__") and hasattr(result, "get")
        else np.asarray(result)
    )


def numpy_array(memory: Any, shape: Any, strides: Any, start: int, device: str) -> Any:
    steps = [memory.itemsize * stride for stride in strides]
    return np.ndarray(shape, memory.dtype, memory.view(np.uint8), start * memory.itemsize, steps)


def torch_array(memory: Any, shape: Any, strides: Any, start: int, device: str) -> Any:
    import torch

    raw = torch.from_numpy(memory.view(np.uint8)).to(device).view(getattr(torch, memory.dtype.name))
    return raw.as_strided(shape, strides, start)


def cupy_array(memory: Any, shape: Any, strides: Any, start: int, device: str) -> Any:
    import cupy

    steps = [memory.itemsize * stride for stride in strides]
    return cupy.ndarray(shape, memory.dtype, cupy.asarray(memory)[start:].data, steps)


def jax_array(memory: Any, shape: Any, strides: Any, start: int, device: str) -> Any:
    import jax

    jax.config.update("jax_enable_x64", True)
    values = memory[start : start + int(np.prod(shape))].reshape(shape)
    return jax.device_put(values, jax.devices(device)[0])
