"""Cuts a .cu file in two, with its line numbers: kernels for nvcc, and the rest for a C++ compiler.

The cut is made in the text, so it gives up on whatever it is unsure of.
"""

import dataclasses
import re
from collections.abc import Iterator
from pathlib import Path

STRING = r"""R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|(?<!\w)'(?:\\.|[^'\\\n])+'"""
NOT_CODE = re.compile(rf"{STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
DIRECTIVE = re.compile(r"(?m)^[ \t]*#(?:\\\n|[^\n])*")
OF_TORCH = re.compile(r'(?m)^[ \t]*#\s*include\s*[<"](torch|ATen|c10|pybind11)/.*')
UNSURE = re.compile(r"__CUDACC__|__NVCC__|__constant__|__managed__|<<<[^>]*##")
SCOPE = re.compile(r'\s*((inline\s+)?namespace[\s\w:]*|extern\s*"?\s*"?\s*)')
# What PyTorch's headers give only under nvcc; and in their place, what a kernel may need of them.
HOST_EXTRAS = {
    r"half|bfloat16": "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n",
    r"RestrictPtrTraits": "namespace at { template <class T> struct RestrictPtrTraits "
    "{ typedef T *__restrict__ PtrType; }; }\n",
}
DEVICE_EXTRAS = {
    r"": "".join(f"#include <{n}>\n" for n in ("cfloat", "cmath", "cstdint", "cstdio", "limits")),
    r"std::(min|max|swap|clamp)": "#include <algorithm>\n",
    r"half|bfloat16": "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n",
    r"\b(torch|at|c10)::": "#include <c10/util/BFloat16.h>\n#include <c10/util/Half.h>\n"
    "namespace at { using namespace c10; }\nnamespace torch { using namespace at; }\n",
    r"Accessor": "#include <ATen/core/TensorAccessor.h>\n",
}


class CannotSplitError(Exception):
    pass


def blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def code_of(text: str, with_directives: bool = False) -> str:
    """The text with spaces for all that is not code."""
    code = NOT_CODE.sub(lambda found: blank(found[0]), text)
    return code if with_directives else DIRECTIVE.sub(lambda found: blank(found[0]), code)


def match_bracket(code: str, start: int, pair: str, step: int = 1) -> int:
    depth = 0
    for at in range(start, len(code) if step > 0 else -1, step):
        depth += (code[at] == pair[0]) - (code[at] == pair[1])
        if not depth:
            return at
    raise CannotSplitError


def declarations(code: str) -> Iterator[tuple[int, int, int]]:
    """For each one outside classes: its start, where a function's body starts or 0, and its end."""
    start = at = 0
    while found := re.compile(r"[;{}(]").search(code, at):
        at, head = found.start(), code[start : found.start()]
        if code[at] == "(":
            at = match_bracket(code, at, "()")
        elif code[at] == "{" and not SCOPE.fullmatch(head):
            body, at = at, match_bracket(code, at, "{}")
            is_type = re.match(r"\s*(template\s*<[^{]*?>\s*)?(struct|class|union|typedef)\b", head)
            if not is_type and re.search(r"\)\s*(const|noexcept|->.*)?\s*$", head, re.DOTALL):
                yield start, body, at + 1
                start = at + 1
        else:
            if code[at] == ";":
                yield start, 0, at + 1
            start = at + 1
        at += 1


def erase(text: str, start: int, end: int, instead: str = "") -> str:
    """Directives stay, so that each #if keeps its #endif. A loop's pragma goes with the loop."""
    parts = re.split(f"({DIRECTIVE.pattern[4:]})", text[start:end], flags=re.MULTILINE)
    kept = "".join(
        part if i % 2 and not re.match(r"\s*#\s*pragma", part) else blank(part)
        for i, part in enumerate(parts)
    )
    return text[:start] + instead + kept[len(instead) :] + text[end:]


def with_plain_launches(text: str) -> str:
    """Makes `kernel<<<shape>>>(...)` what nvcc makes of it: a call, after one for the shape."""
    code = code_of(text, with_directives=True)
    for found in reversed(list(re.finditer(r"<<<(.*?)>>>(?=[\s\\]*\()", code, re.DOTALL))):
        end = match_bracket(code, code.index("(", found.end()), "()") + 1
        start = len(code[: found.start()].rstrip(" \t\n\\"))
        if code[start - 1] == ">":
            start = len(code[: match_bracket(code, start - 1, "<>", -1)].rstrip())
        name = re.search(r"[\w:]+$", code[max(start - 500, 0) : start])
        if not name:
            raise CannotSplitError
        start -= len(name[0])
        shape, call = text[found.start(1) : found.end(1)], text[found.end() : end]
        launch = f"(__cudaPushCallConfiguration({shape}) ? (void)0 : {text[start : found.start()]}"
        text = f"{text[:start]}{launch}{call}){text[end:]}"
    return text


def extras_for(code: str, extras: dict[str, str]) -> str:
    return "".join(text for pattern, text in extras.items() if re.search(pattern, code))


@dataclasses.dataclass
class Halves:
    host: str
    device: str
    kernels: set[str]

    def signatures(self, symbols: str, then: str) -> list[str]:
        names = "|".join(self.kernels) or "$^"
        return re.findall(rf"(?m)^ *[Uw] ((?:void )?(?:\w+::)*(?:{names}){then}.*)", symbols)

    def device_source(self, symbols: str) -> str:
        """With the instances of templates that the host's half needs, by `nm`."""
        instances = [f"\ntemplate __global__ {s};" for s in self.signatures(symbols, "<")]
        text = self.device + "".join(instances) + "\n"
        return extras_for(code_of(text), DEVICE_EXTRAS) + text

    def declares_any(self, symbols: str) -> bool:
        return bool(self.signatures(symbols, "[<(]"))


def split(path: Path, number: int) -> Halves:
    """`number` keeps apart what two files have as static."""
    text = path.read_text(errors="replace")
    has_own_header = re.search(r'#\s*include\s*"', OF_TORCH.sub("", text))
    in_macros = "".join(DIRECTIVE.findall(code_of(text, with_directives=True)))
    if (
        has_own_header
        or not OF_TORCH.search(text)
        or UNSURE.search(text)
        or re.search(r"__global__|__device__", in_macros)
        or re.search(r'["\\\n]', str(path))
    ):
        raise CannotSplitError
    for found in reversed(list(re.finditer(r"\bnamespace(?=\s*\{)", code_of(text)))):
        text = f"{text[: found.start()]}inline namespace nf_own_{number}{text[found.end() :]}"
    host, device, code, kernels = text, text, code_of(text), set()
    for start, body, end in declarations(code):
        head = code[start : body or end]
        is_type = re.match(r"\s*(template\s*<[^{]*?>\s*)?(struct|class|union|typedef|enum)\b", head)
        if "__global__" in head:
            plain = re.sub(r"__launch_bounds__\s*\([^)]*\)", "", head[head.index("__global__") :])
            name = re.search(r"(\w+)\s*\(", plain)
            if is_type or not name:
                raise CannotSplitError
            kernels.add(name[1])
            host = erase(host, body, end, ";") if body else host
            for word in re.finditer(r"\b(static|inline)\b", head):
                span = start + word.start(), start + word.end()
                host, device = erase(host, *span), erase(device, *span)
        elif is_type:
            continue
        elif "__device__" in head and "__host__" not in head:
            if not body and not re.search(r"\)\s*;$", head):
                raise CannotSplitError  # a variable
            host = erase(host, start, end)
        elif not re.search(r"__device__|constexpr", head) and (
            body or re.search(r"\b(torch|at|c10|py|pybind11)\b|^[^=]*\w\s*\(", head)
        ):
            device = erase(device, start, end)
    line = f'#line 1 "{path}"\n'
    device = OF_TORCH.sub("", device)
    prelude = f'#include "{Path(__file__).with_name("host_half.h")}"\n'
    host = prelude + extras_for(code, HOST_EXTRAS) + line + with_plain_launches(host)
    return Halves(host, line + device, kernels)
