"""Functions whose source is copied into repros. Beside `np`, they may use only each other."""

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


def name_results(result: Any, outputs: Any, inputs: dict[str, Any]) -> dict[str, Any]:
    """An input that is written in place need not be returned."""
    results = list(result) if isinstance(result, tuple | list) else [result] * (result is not None)
    new = [name for name in outputs if name not in inputs]
    if len(results) not in (len(outputs), len(new)):
        due = ", ".join(outputs)
        raise ValueError(f"it returned {len(results)} results, where the signature has: {due}")
    return inputs | dict(zip(outputs if len(results) > len(new) else new, results, strict=True))


def with_gradients(function: Any, inputs: dict[str, Any], outputs: Any) -> Any:
    """Its results, and then the gradients that `outputs` name, for those that `inputs` hold."""
    import torch

    plain = [name for name in outputs if name.removeprefix("grad_") not in inputs]
    upstream = {name: inputs[f"grad_{name}"] for name in plain if f"grad_{name}" in inputs}
    given = {name: x for name, x in inputs.items() if name.removeprefix("grad_") not in plain}
    leaves = {n[5:]: given[n[5:]].clone().requires_grad_() for n in outputs if n not in plain}
    with torch.enable_grad():
        result = function(*(given | leaves).values())
    results = list(result) if isinstance(result, tuple | list) else [result]
    if len(results) != len(plain):
        return results
    named = dict(zip(plain, results, strict=True))
    found = {name: y.detach().clone() for name, y in named.items()}  # which backward may overwrite
    ends = [name for name in upstream if named[name].requires_grad]
    starts = [upstream[name].clone().to(named[name].dtype).view_as(named[name]) for name in ends]
    wanted = list(leaves.values())
    gradients = torch.autograd.grad([named[n] for n in ends], wanted, starts, allow_unused=True)
    found |= {f"grad_{name}": x for name, x in zip(leaves, gradients, strict=True)}
    return [found[name] for name in outputs]


def construct(found: Any, module: Any) -> Any:
    """A class of modules is given the file's get_init_inputs(), and always the same weights."""
    if not isinstance(found, type) or not hasattr(found, "state_dict"):
        return found
    import torch

    torch.manual_seed(0)
    arguments: Any = getattr(module, "get_init_inputs", list)()
    torch.manual_seed(0)
    return found(*arguments)


def copy_of_module(module: Any) -> Any:
    """It shares the extensions and kernels that it holds, which cannot be copied."""
    import copy
    import types

    held = [x for part in module.modules() for x in vars(part).values()]
    shared = [x for x in held if isinstance(x, types.ModuleType) or hasattr(x, "warmup")]
    return copy.deepcopy(module, {id(x): x for x in shared})


def take_weights(module: Any, other: Any) -> None:
    """By their names. With other names, one seed has drawn both modules' weights, and a pair that
    nearly agrees differs only by a constant of its initializer, such as 2.236 for sqrt(5)."""
    own, given = module.state_dict(), other.state_dict()
    if own.keys() == given.keys():
        module.load_state_dict(given)
        return
    for x in filter(lambda x: x.is_floating_point(), own.values()):
        wide = x.cpu().double()
        alike = [y.cpu().double() for y in given.values() if y.shape == x.shape]
        if near := [y for y in alike if wide.allclose(y, rtol=1e-2, atol=0)]:
            x.copy_(min(near, key=lambda y: float((wide - y).abs().sum())))


def as_function(found: Any, partner: str, dtype: str, rounded_to: str, device: str) -> Any:
    """A module in this dtype. A class of them takes its weights from `partner`, a FILE:CLASS."""
    if not hasattr(found, "state_dict"):
        return found
    import torch

    if isinstance(found, type):
        torch.set_default_dtype(torch.float32)
        path, _, name = partner.rpartition(":")
        file = load_file(path) if path.endswith(".py") else None
        found, other = construct(found, file), construct(getattr(file, name, None), file)
        if hasattr(other, "state_dict"):
            take_weights(found, other)
    else:
        found = copy_of_module(found)
    found = found.to(device).requires_grad_(False)
    if "float" not in dtype or "float8" in rounded_to:
        return found
    return found.to(getattr(torch, rounded_to)).to(getattr(torch, dtype))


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
