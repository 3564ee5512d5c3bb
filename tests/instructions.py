"""Runs every form of every PTX instruction that the runner computes, on the runner or on a GPU.

python tests/instructions.py PREFIX ANSWERS      on a GPU: records its answers in that file
"""

import base64
import functools
import hashlib
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

CASES = 8192
SAMPLE = slice(None, None, 17)  # of an approximate form's cases, those that are recorded
# Bits of exponent and of mantissa.
FLOATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}
FLOATS |= {"e4m3": (4, 3), "e5m2": (5, 2)}

PROGRAM = """
#include <cstdint>
#include <cstdio>
#include <vector>
%(kernels)s
// stdin has the sets of inputs; stdout gets each form's results.
int main() {
  void (*kernels[])(int, const uint64_t *, uint64_t *) = {%(names)s};
  const int sets[] = {%(sets)s};
  std::vector<uint64_t> in(%(set_count)d * %(cases)d * 4), out(%(cases)d * 2);
  uint64_t *from, *to;
  if (fread(in.data(), 8, in.size(), stdin) != in.size() || cudaMalloc(&from, in.size() * 8) ||
      cudaMalloc(&to, out.size() * 8) ||
      cudaMemcpy(from, in.data(), in.size() * 8, cudaMemcpyHostToDevice))
    return 1;
  for (int i = 0; i < int(sizeof sets / sizeof *sets); i++) {
    kernels[i / 64]<<<%(cases)d / 256, 256>>>(i %% 64, from + sets[i] * %(cases)d * 4, to);
    if (cudaMemcpy(out.data(), to, out.size() * 8, cudaMemcpyDeviceToHost))
      return 1;
    fwrite(out.data(), 8, out.size(), stdout);
  }
}
"""
KERNEL = """
__global__ void kernel%d(int which, const uint64_t *in, uint64_t *out) {
  __shared__ uint64_t cells[256];
  const int i = blockIdx.x * 256 + threadIdx.x;
  uint64_t first = 0, second = 0, a = in[4 * i], b = in[4 * i + 1], c = in[4 * i + 2],
           d = in[4 * i + 3], *global = out + 2 * i,
           shared = __cvta_generic_to_shared(cells + threadIdx.x);
#define RUN(text) asm volatile(text : "+l"(first), "+l"(second) \\
    : "l"(a), "l"(b), "l"(c), "l"(d), "l"(global), "l"(shared) : "memory"); break
  switch (which) {
%s
  }
  out[2 * i] = first, out[2 * i + 1] = second;
}
"""


def width(kind):
    if kind.endswith("x2"):
        return 2 * width(kind[:-2])
    return {"pred": 1, "e4m3": 8, "e5m2": 8}.get(kind) or int(re.sub(r"\D", "", kind))


def sources(form):
    """The types of a form's inputs. Memory holds one of the result's type."""
    _, result, *rest = form.split()
    return tuple(result if kind == "a" else kind for kind in rest if kind not in "mi|")


def assembly(form):
    """From %2 to %5, to %0 and %1. The second result is a predicate, a carry or memory."""
    opcode, result, *rest = form.split()
    before, after, operands = [], [], ["d|q" if "|" in rest else "d"]

    def declare(name, kind):
        size = max(width(kind), 16)
        before.append(f".reg .pred {name};" if kind == "pred" else f".reg .b{size} {name};")
        return size

    for i, kind in enumerate(rest):
        if kind == "a":
            space, cell = ("shared", "[%7]") if "shared" in opcode else ("global", "[%6]")
            before.append(f"st.{space}.u64 {cell}, %2;")
            after.append(f"ld.{space}.u64 %1, {cell};")
            operands.append(cell)
        elif kind == "|":
            before.append(".reg .pred q;")
            after.append("selp.u64 %1, 1, 0, q;")
        elif kind in "mi":
            operands.append({"m": "0xffffffff", "i": "0xb2"}[kind])
        else:
            size = declare(f"s{i}", kind)
            load = f"setp.ne.u64 s{i}, %{i + 2}, 0;" if kind == "pred" else None
            before.append(load or f"cvt.u{size}.u64 s{i}, %{i + 2};")
            operands.append(f"s{i}")
    size = declare("d", result)
    if re.match(r"(add|sub|mad)c|.*\.cc", opcode):
        before.append("add.cc.u64 %1, %5, %5;")
        after.append("addc.u64 %1, 0, 0;")
    after.append("selp.u64 %0, 1, 0, d;" if result == "pred" else f"cvt.u64.u{size} %0, d;")
    return " ".join(["{", *before, f"{opcode} {', '.join(operands)};", *after, "}"])


def legal_forms(prefix, folder):
    """Those that the runner lists, and that NVIDIA's assembler takes."""
    translate = prefix / "lib/nanfuzz/runner/bin/translate"
    forms = subprocess.check_output([translate, "--forms"], text=True).splitlines()
    head = ".version 8.0\n.target sm_90\n.address_size 64\n.entry k() { .reg .b64 x<8>;\n"
    while True:
        lines = (re.sub(r"%(\d)", r"x\1", assembly(form)) for form in forms)
        (folder / "all.ptx").write_text(head.replace("8.0", "8.2") + "\n".join(lines) + "}\n")
        command = ["nvcc", "-cubin", "-arch=sm_90", "-Xptxas=-arch=compute_90", "all.ptx"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode == 0:
            return forms
        bad = {int(line) - 5 for line in re.findall(r"line (\d+); (?:error|fatal)", done.stderr)}
        assert bad, done.stderr
        forms = [form for i, form in enumerate(forms) if i not in bad]


def specials(kind):
    """The values most worth trying come first."""
    if kind.endswith("x2"):
        half = specials(kind[:-2])
        return [x | half[i * 7 % len(half)] << width(kind[:-2]) for i, x in enumerate(half)]
    top = 1 << width(kind) - 1
    if kind not in FLOATS:
        small = [0, 1, -1, top, top - 1, 31, 32, 2, 8, 33, -2, top + 1, 64, 255, 256, 16, 3, 7, 15]
        edges = [(1 << k) + off for k in (6, 7, 8, 11, 15, 16, 24, 31, 32, 53) for off in (-1, 1)]
        return list(dict.fromkeys(x % (2 * top) for x in small + edges + [-x for x in edges]))
    exponent, mantissa = FLOATS[kind]
    unit, bias = 1 << mantissa, (1 << exponent - 1) - 1
    inf, one = top - unit, bias * unit
    values = [0, one, inf, inf + unit // 2 + 1, 1, inf - 1, inf + 1, unit, one + 1, one - 1]
    values += [unit - 1, top - 1, one - unit, one + unit // 2, one + unit + unit // 4, unit + 1]
    for power in (7, 8, 9, 15, 16, 31, 32, 63, 64, 127, 128, -6, -14, -25, -126, -150):
        if 0 < bias + power < 2 * bias + 1:
            values += [one + power * unit, one + power * unit - 1]
    return list(dict.fromkeys(x | sign for x in values for sign in (0, top)))


def noise(seed):
    """SplitMix64, since NumPy's own streams may change."""
    z = (np.arange(CASES, dtype=np.uint64) + np.uint64(seed * CASES + 1)) * 0x9E3779B97F4A7C15
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9
    z = (z ^ z >> 27) * 0x94D049BB133111EB
    return z ^ z >> 31


def random_values(kind, seed):
    """Half are any bits. The rest are small, or near 1 with few bits set, so that ties occur."""
    if kind.endswith("x2"):
        low, high = (random_values(kind[:-2], seed + k) for k in (0, 50))
        return low | high << width(kind[:-2])
    bits, choice = noise(seed) >> 64 - width(kind), noise(seed + 10)
    tame = bits >> (choice >> 8) % width(kind)
    if kind in FLOATS:
        exponent, mantissa = FLOATS[kind]
        cut = (choice >> 8) % (mantissa + 1)
        power = (1 << exponent - 1) - 8 + (choice >> 16) % (16 if exponent < 8 else 48)
        sign = bits >> width(kind) - 1 << width(kind) - 1
        tame = sign | power << mantissa | bits % (1 << mantissa) >> cut << cut
    return np.where(choice % 2 == 0, bits, tame)


@functools.cache
def inputs(kinds):
    """Every mix of special values that fits in half of the cases, then random ones."""
    table = np.stack([noise(90 + i) for i in range(4)], axis=1)
    floats = [kind for kind in kinds if kind != "pred"]
    each = int((CASES / 2 / 2 ** (len(kinds) - len(floats))) ** (1 / max(len(floats), 1)) + 1e-9)
    grid = np.meshgrid(*(np.array(specials(kind)[:each], np.uint64) for kind in kinds))
    for i, (kind, column) in enumerate(zip(kinds, grid, strict=True)):
        table[:, i] = random_values(kind, i)
        column = np.concatenate([column.ravel(), column.ravel()[:24].repeat(64)])  # whole warps
        table[: len(column), i] = column
    return table


def run(forms, build, folder):
    """Each form's results, as CASES pairs. `build` is nvcc, or takes its arguments."""
    sets = list(dict.fromkeys(map(sources, forms)))
    cases = [f'  case {i % 64}: RUN("{assembly(form)}");' for i, form in enumerate(forms)]
    groups = range((len(forms) + 63) // 64)
    fields = {
        "kernels": "".join(KERNEL % (k, "\n".join(cases[64 * k :][:64])) for k in groups),
        "names": ", ".join(f"kernel{k}" for k in groups),
        "sets": ", ".join(str(sets.index(sources(form))) for form in forms),
        "set_count": len(sets),
        "cases": CASES,
    }
    (folder / "forms.cu").write_text(PROGRAM % fields)
    subprocess.run([*build, "-arch=sm_90", "forms.cu", "-o", "forms"], cwd=folder, check=True)
    given = b"".join(inputs(kinds).tobytes() for kinds in sets)
    results = subprocess.check_output([folder / "forms"], input=given)
    return dict(zip(forms, np.frombuffer(results, np.uint64).reshape(-1, CASES, 2), strict=True))


def meanings(forms, driver, stride):
    """The same for every `stride`th case, from the expressions of the forms that have one."""
    forms = [form for form in forms if "m" not in form.split()]  # those need a whole warp
    given = bytearray()
    for form in forms:
        opcode, result, *rest = form.split()
        bits = [1 if kind == "pred" else max(width(kind), 16) for kind in (result, *sources(form))]
        bits[1:] = [width(result)] * len(bits[1:]) if "a" in rest else bits[1:]
        cases = inputs(sources(form))[::stride].copy()
        if "i" in rest:
            cases[:, len(bits) - 1] = 0xB2
            bits.append(64)
        head = [len(cases), "a" in rest, "|" in rest, *bits, 0, 0, 0, 0][:8]
        given += opcode.encode().ljust(64, b"\0") + np.uint64(head).tobytes() + cases.tobytes()
    words = np.frombuffer(subprocess.check_output([driver], input=given), np.uint64)
    each = zip(forms, words.reshape(len(forms), -1, 3), strict=True)
    return {form: results[:, 1:] for form, results in each if results[:, 0].all()}


def is_approximate(form):
    return ".approx" in form or ".full" in form


def values_of(bits, kind):
    """As doubles, with a column for each half of a pair."""
    if kind.endswith("x2"):
        return np.hstack([values_of(half, kind[:-2]) for half in (bits % 65536, bits >> 16)])
    if kind == "bf16":
        return values_of(bits << 16, "f32")
    size = width(kind) // 8
    with np.errstate(all="ignore"):
        return bits.astype(f"u{size}").view(f"f{size}").astype(float)[:, None]


def beyond_bound(form, given, ours, theirs):
    """Which cases of an approximate form are further from a GPU's than the PTX manual allows.

    The runner gives the exact result, rounded, so that rounding is allowed for too.
    """
    name, kind = form.split(".")[0], form.split()[1]
    part = kind.removesuffix("x2")
    exponent, mantissa = FLOATS[part]
    if part == "f64" and ".ftz" in form:  # only the upper half is worked out
        mantissa = 20
    x, a, b = (values_of(bits, kind) for bits in (given[:, 0], ours, theirs))
    ulp = 2.0**-mantissa
    relative = {"div": 2 * ulp, "rcp": ulp, "sqrt": ulp, "rsqrt": 2**0.1 * ulp, "lg2": 2**-22}
    relative |= {"ex2": {"f32": 2 * ulp, "f16": 2**-9.9, "bf16": 2**-7}.get(part)}
    relative |= {"tanh": 2**-11 if part == "f32" else 0, "sin": 0, "cos": 0}
    absolute = {"tanh": {"f16": 2**-10.987, "bf16": 2**-8}.get(part, 0)}
    with np.errstate(all="ignore"):
        absolute["lg2"] = np.where((x > 0.5) & (x < 2), 2**-22, 0)
        turns = abs(x) / np.pi  # past 100, the manual gives no bound
        absolute["sin"] = np.where(turns <= 2, 2**-20.5, np.where(turns <= 100, 2**-14.7, np.inf))
        absolute["cos"] = absolute["sin"]
        least = 2.0 ** (2 - (1 << exponent - 1))
        size = np.maximum(np.maximum(abs(a), abs(b)), least)
        is_near = abs(a - b) <= (relative[name] + ulp / 2) * size + absolute.get(name, 0)
    return ~(
        (ours == theirs)
        | ((is_near & np.isfinite(size)) | (a == b) | (np.isnan(a) & np.isnan(b))).all(axis=1)
    )


def answer_of(form, results):
    """A hash of the results; or a sample of them, where they are approximate."""
    if not is_approximate(form):
        return hashlib.sha256(results.tobytes()).hexdigest()[:16]
    sample = results[SAMPLE, 0].astype(f"u{width(form.split()[1]) // 8}")
    return base64.b64encode(sample.tobytes()).decode()


def agrees_with_answer(form, results, answer):
    if not is_approximate(form):
        return answer_of(form, results) == answer
    theirs = np.frombuffer(base64.b64decode(answer), f"u{width(form.split()[1]) // 8}")
    given, ours = inputs(sources(form))[SAMPLE], results[SAMPLE, 0]
    return not beyond_bound(form, given, ours, theirs.astype(np.uint64)).any()


def differences(form, ours, theirs):
    """A line for each case in which the runner's results are not a GPU's."""
    given = inputs(sources(form))
    wrong = (ours != theirs).any(axis=1)
    if is_approximate(form):
        wrong = beyond_bound(form, given, ours[:, 0], theirs[:, 0])
    return [
        "{}: {} gives {}, not {}".format(
            form,
            *(
                " ".join(f"{x:x}" for x in row)
                for row in (given[i, : len(sources(form))], ours[i], theirs[i])
            ),
        )
        for i in np.flatnonzero(wrong)
    ]


def record(prefix, path):
    with tempfile.TemporaryDirectory() as folder:
        results = run(legal_forms(prefix, Path(folder)), ["nvcc"], Path(folder))
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    device = subprocess.check_output(query, text=True).splitlines()[0]
    answers = {form: answer_of(form, each) for form, each in results.items()}
    path.write_text(
        json.dumps({"format": 1, "device": device, "answers": answers}, indent=0) + "\n"
    )
    return results


if __name__ == "__main__":
    record(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
