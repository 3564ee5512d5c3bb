"""Writes a signature from an example of a function's arguments, by trying its reference.

Dims that are equal in the example are one size. A size varies, from the least value and in the
smallest steps that the reference takes, if the shapes of the results then follow a plain formula.
"""

import contextlib
import inspect
import itertools
import keyword
import math
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from nanfuzz import _standalone
from nanfuzz._describe import UsageError
from nanfuzz._target import DTYPES, LONG_DTYPES

UNITS = (1, 2, 4, 8, 16, 32, 64, 128)
SMALL, MOST_LEAST = 1 << 16, 32  # elements; and the units within which a least size is looked for
Shapes = list[tuple[int, ...]]


def is_tensor(x: Any) -> bool:
    return hasattr(x, "shape") and not isinstance(x, np.generic)


def dtype_of(x: Any) -> str:
    name = str(getattr(x, "dtype", "float64")).removeprefix("torch.")
    if name != "bool" and name not in LONG_DTYPES:
        raise UsageError(f"the example has a tensor of {name}, which nanfuzz lacks")
    return "bool" if name == "bool" else DTYPES[LONG_DTYPES.index(name)]


def is_float(dtype: str) -> bool:
    return dtype.startswith(("f", "bf"))


class Prober:
    """Runs the reference at other sizes. `sizes` say what each of the example's becomes."""

    def __init__(self, reference: Any, example: Sequence[Any], element: str) -> None:
        self.example = example
        long_name = LONG_DTYPES[DTYPES.index(element)]
        self.function = _standalone.as_function(reference, "", long_name, long_name, "cpu")
        self.start, self.results = self.small_call()

    def small_call(self) -> tuple[dict[int, int], list[Any]]:
        """An example may be gigabytes, so as many of its sizes are cut as the reference allows."""
        tensors = list(filter(is_tensor, self.example))
        is_large = sum(math.prod(x.shape) for x in tensors) > SMALL
        large = sorted({size for x in tensors for size in x.shape if size > 8 and is_large})
        for count in range(len(large), 0, -1):
            for cut, unit in itertools.product(itertools.combinations(large, count), (4, 16, 128)):
                start = {size: min(size, unit + size % unit) for size in cut}
                with contextlib.suppress(Exception):
                    if all(new < size or unit > 4 for size, new in start.items()):
                        return start, self.run(start)
        try:
            return {}, self.run({})
        except Exception as error:
            raise UsageError(f"the reference fails on the example: {error!r}") from None

    def resized(self, x: Any, sizes: dict[int, int]) -> Any:
        if not is_tensor(x):
            return sizes.get(x, x) if type(x) is int else x
        shape = [sizes.get(size, size) for size in x.shape]
        if hasattr(x, "detach"):
            fill = 0.5 if x.is_floating_point() else 0
            return sys.modules["torch"].full(shape, fill, dtype=x.dtype)
        return np.full(shape, 0.5, x.dtype)

    def run(self, sizes: dict[int, int]) -> list[Any]:
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            result = self.function(*(self.resized(x, sizes) for x in self.example))
        return list(result) if isinstance(result, tuple | list) else [result]

    def shapes(self, sizes: dict[int, int]) -> Shapes | None:
        with contextlib.suppress(Exception):
            shapes = [tuple(np.shape(result)) for result in self.run(self.start | sizes)]
            if [len(shape) for shape in shapes] == [np.ndim(result) for result in self.results]:
                return shapes
        return None


def formulas(dim: int, own: dict[str, int]) -> Iterator[str]:
    """Ways in which a dim may follow from these sizes."""
    if len(own) != 1:
        factor = dim // math.prod(own.values())
        yield " * ".join([str(factor)] * (factor != 1 or not own) + list(own))
        return
    ((name, size),) = own.items()
    for factor in sorted({1, 2, 3, 4, dim // size} - {0}):
        rest = dim - factor * size
        yield f"{factor} * " * (factor > 1) + name + f" {'+-'[rest < 0]} {abs(rest)}" * (rest != 0)
    for divisor in (2, 3, 4, 8, 16, 32, 64, 128):
        for rest in range(dim * divisor - size, (dim + 1) * divisor - size):
            yield f"({name} {'+-'[rest < 0]} {abs(rest)}) / {divisor}"


def value_of(formula: str, sizes: dict[str, int]) -> int:
    return int(eval(formula.replace("/", "//"), {}, sizes))  # it is our own text


class Line(NamedTuple):
    """The values of a size: `unit * count + extra`, for each count from 1."""

    unit: int
    extra: int

    def at(self, count: int) -> int:
        return self.unit * count + self.extra

    def count(self, size: int) -> int:
        return (size - self.extra) // self.unit


class Sizes:
    def __init__(self, prober: Prober, names: dict[int, str], fixed: set[int]) -> None:
        self.prober, self.names = prober, names
        self.lines: dict[int, Line] = {}
        for size in (size for size in names if size not in fixed):
            start = prober.start.get(size, size)
            units = (u for u in UNITS if start % u == 0 and prober.shapes({size: start + u}))
            if unit := next(units, 0):
                tried = [*range(unit, min(start, MOST_LEAST * unit), unit), start]
                # The sizes so far are at their least: a batch norm refuses only all of them at 1.
                others = {other: line.at(1) for other, line in self.lines.items()}
                taken = (value for value in tried if prober.shapes(others | {size: value}))
                if least := next(taken, 0):
                    self.lines[size] = Line(unit, least - unit)

    def text(self, size: int) -> str:
        if size not in self.lines:
            return str(size)
        unit, extra = self.lines[size]
        return f"{unit} * " * (unit > 1) + self.names[size] + f" + {extra}" * (extra > 0)

    def counts(self, sizes: dict[int, int]) -> dict[str, int]:
        return {self.names[s]: line.count(sizes.get(s, s)) for s, line in self.lines.items()}

    def fix(self, size: int) -> None:
        del self.lines[size]
        self.prober.start.pop(size, None)
        self.prober.results = self.prober.run(self.prober.start)

    def least_elements(self) -> int:
        least = self.prober.start | {size: line.at(1) for size, line in self.lines.items()}
        inputs = [[least.get(s, s) for s in x.shape] for x in self.prober.example if is_tensor(x)]
        return sum(map(math.prod, [*inputs, *(self.prober.shapes(least) or [])]))

    def result_dims(self) -> list[list[str]]:
        """A size that some dim follows in no plain way is made fixed."""
        for size in self.prober.start.keys() - self.lines.keys():
            self.prober.start.pop(size)
            self.prober.results = self.prober.run(self.prober.start)
        example = self.counts(self.prober.start)
        trials = [
            (size, example | {self.names[size]: count}, self.prober.shapes({size: line.at(count)}))
            for size, line in self.lines.items()
            for own in [example[self.names[size]]]
            for count in (1, own + 1, own + 2, 2 * own + 3)
        ]
        dims: list[list[str]] = []
        for i, result in enumerate(self.prober.results):
            dims.append([])
            for d, dim in enumerate(np.shape(result)):
                moving = {size for size, _, shapes in trials if not shapes or shapes[i][d] != dim}
                own = {self.names[size]: example[self.names[size]] for size in moving}
                fitting = (
                    formula
                    for formula in formulas(dim, dict(sorted(own.items())))
                    if all(s and value_of(formula, given) == s[i][d] for _, given, s in trials)
                )
                if not (formula := next(fitting, "")):
                    self.fix(min(moving))
                    return self.result_dims()
                dims[-1].append(formula)
        return dims

    def domain(self, x: Any) -> str:
        """Integers that fit a size are taken to count along the smallest such."""
        values = np.unique(_standalone.to_numpy(x))
        singles = "".join(f" | {value}" for value in values[values < 0][:4])
        low, high = int(values[0]), int(values[-1])
        size = min((size for size in self.names if size >= high), default=0)
        if not size or singles.count("|") > 2:
            return f" in {low}..{high}"
        text = self.text(size)
        return (f" in {min(max(low, 0), 1)}..{text}" if high == size else f" in 0..{text} - 1") + (
            singles
        )


def argument_names(functions: list[Any], count: int, taken: set[str]) -> list[str]:
    names: list[str] = []
    for function in functions:
        with contextlib.suppress(TypeError, ValueError):  # a built-in with no signature
            own = inspect.signature(getattr(function, "forward", function)).parameters
            names = names or [name for name, p in own.items() if p.kind <= p.POSITIONAL_OR_KEYWORD]
    names = [name for name in names if name != "self"][:count]
    names += [f"a{i}" for i in range(len(names), count)]
    return [name[:24] + "_" * (name in taken or keyword.iskeyword(name)) for name in names]


def settings_of(*modules: Any) -> list[Any]:
    """The attributes of those that are PyTorch's modules."""
    parts = [part for module in modules if hasattr(module, "modules") for part in module.modules()]
    return [value for part in parts for value in vars(part).values()]


def integers_in(values: Iterable[Any]) -> set[int]:
    flat = (x for value in values for x in (value if isinstance(value, list | tuple) else [value]))
    return {x for x in flat if type(x) is int}


def scalar_text(x: Any, sizes: Sizes) -> str:
    if isinstance(x, bool | np.bool_):
        return f"bool = {int(x)}"
    if isinstance(x, int | np.integer):
        return f"i64 = {sizes.text(int(x))}"
    if isinstance(x, float | np.floating):
        return f"f64 = {float(x)!r}"
    raise UsageError(
        f"the example holds {x!r:.80}, which is no tensor or number; bind it with functools.partial"
    )


class Description(NamedTuple):
    signature: str
    dtype: str  # that T stands for in the example
    least_elements: int  # in all tensors of the smallest call


def describe_example(
    reference: Any,
    example: Sequence[Any],
    is_backward: bool,
    function: Any = None,
    settings: Iterable[Any] = (),
) -> Description:
    """The inputs are named as the reference names them, or else as the function does.

    A size that a module was made for stays as it is, even if the reference takes any.
    """
    tensors = [x for x in example if is_tensor(x)]
    if not tensors or any(0 in x.shape for x in tensors):
        raise UsageError("the example needs a tensor, and none may be empty")
    element = next((d for d in map(dtype_of, tensors) if is_float(d)), "f32")
    first = [size for size in next((x.shape for x in tensors if len(x.shape)), ())]
    order = dict.fromkeys([*first[-1:], *first, *(size for x in tensors for size in x.shape)])
    plain = ["n", "rows"] if len(set(first) - {1}) > 1 else ["n"]
    plain += [f"d{i}" for i in range(1, len(order) + 1)]
    prober = Prober(reference, example, element)
    fixed = integers_in([*settings, *settings_of(reference, function)])
    named = dict(zip((size for size in order if size > 1), plain, strict=False))
    sizes = Sizes(prober, named, fixed)
    result_dims = sizes.result_dims()
    names = argument_names(
        [prober.function, function], len(example), {*plain, "T", "stream", "scratch"}
    )

    inputs, gradients, upstream, outputs = [], [], [], []
    has_marks = any(getattr(x, "requires_grad", False) for x in tensors)
    for name, x in zip(names, example, strict=True):
        if not is_tensor(x):
            inputs.append(f"{name}: {scalar_text(x, sizes)}")
            continue
        dtype = dtype_of(x)
        text = f"{'T' if dtype == element else dtype}[{', '.join(map(sizes.text, x.shape))}]"
        inputs.append(f"{name}: {text}{sizes.domain(x) if dtype[0] in 'iu' else ''}")
        if is_float(dtype) and (not has_marks or x.requires_grad):
            gradients.append(f"grad_{name}: {text}")
    for i, (result, dims) in enumerate(zip(prober.results, result_dims, strict=True)):
        dtype, name = dtype_of(result), "result" + str(i) * (len(result_dims) > 1)
        outputs.append(f"{name}: {'T' if dtype in (element, 'f64') else dtype}[{', '.join(dims)}]")
        upstream += [f"grad_{outputs[-1]}"] * is_float(dtype)
    text = ", ".join(inputs + upstream * is_backward) + " -> "
    text += ", ".join(outputs + gradients * is_backward)
    given = ", ".join(f"{name} = {size}" for name, size in sizes.counts({}).items())
    least = sizes.least_elements() * (1 + is_backward)
    return Description(text + f"; example {given}" * bool(given), element, least)
