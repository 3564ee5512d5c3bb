"""A reference file in KernelBench's convention, whose get_inputs() gives an example."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from nanfuzz import _standalone
from nanfuzz._describe import UsageError, load_file
from nanfuzz._example import describe_example, is_tensor


def with_draws(get_inputs: Callable[[], Any], draw: Callable[[Any], Any]) -> list[Any]:
    """`draw` stands in for each call of rand or randn. It gets the usual call."""
    import torch

    class Draws(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
        def __torch_function__(self, f: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
            if f not in (torch.rand, torch.randn):
                return f(*args, **kwargs or {})
            return draw(lambda **more: f(*args, **(kwargs or {}) | more))

    with Draws():
        return list(get_inputs())


def is_float(x: Any) -> bool:
    return is_tensor(x) and x.is_floating_point()


def as_preparer(get_inputs: Callable[[], Any]) -> Callable[..., list[Any]]:
    """Gives drawn inputs what get_inputs() does to its random numbers, such as a triu."""

    import torch

    def prepare(*inputs: Any) -> list[Any]:
        floats = list(filter(is_float, inputs))

        def draw(usual: Any) -> Any:
            is_scale = not usual(device="meta").dim() and (not floats or floats[0].dim())
            return usual(generator=torch.Generator().manual_seed(0)) if is_scale else floats.pop(0)

        made = with_draws(get_inputs, draw)
        return [
            new if is_float(old) and new.shape == old.shape else old
            for old, new in zip(inputs, made, strict=True)
        ]

    return prepare


def can_prepare(get_inputs: Callable[[], Any], example: Sequence[Any]) -> bool:
    """Whether get_inputs() does something to its random numbers, and does it at other sizes too."""
    import torch

    small = [torch.randn([min(n, 3) for n in x.shape]) if is_float(x) else x for x in example]
    with contextlib.suppress(Exception):
        prepared = as_preparer(get_inputs)(*small)
        return any(new is not old for old, new in zip(small, prepared, strict=True))
    return False


def describe_problem(path: str, function: str, is_backward: bool) -> dict[str, Any]:
    """Nothing if the file has no get_inputs()."""
    module = load_file(path)
    if not hasattr(module, "get_inputs"):
        return {}
    if not hasattr(module, function):
        raise UsageError(f"it has no {function}")
    example = None
    # The floats may be gigabytes, and only their shapes matter.
    with contextlib.suppress(Exception):
        example = with_draws(module.get_inputs, lambda usual: usual(device="meta"))
    if not example or any(x.is_meta for x in example if is_tensor(x) and not is_float(x)):
        example = module.get_inputs()
    reference = _standalone.construct(getattr(module, function), module)
    settings: Any = getattr(module, "get_init_inputs", list)()
    found = describe_example(reference, example, is_backward, settings=settings)._asdict()
    return found | {"prepares": not is_backward and can_prepare(module.get_inputs, example)}
