"""Runs each form of the instructions that move or multiply matrices, on the runner or on a GPU.

python tests/tensor_cores.py ANSWERS      on a GPU: records its answers in that file
"""

import hashlib
import itertools
import json
import re
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

TRIALS = 28
# Bits of exponent and of mantissa. A tf32 is given as a whole float.
FLOATS = {"f16": (5, 10), "bf16": (8, 7), "tf32": (8, 23), "f32": (8, 23), "f64": (11, 52)}
FLOATS |= {"e4m3": (4, 3), "e5m2": (5, 2)}
BITS = {"s4": 4, "u4": 4, "s8": 8, "u8": 8, "s32": 32} | {t: 1 + sum(f) for t, f in FLOATS.items()}
TILE_WORDS = 6144  # of shared memory, for an operand of wgmma


class Form(NamedTuple):
    name: str
    inputs: list  # a type and a count of words, for a, b and c
    words: int  # of its output
    body: str
    threads: int = 32
    map: str = "{}"


def registers(first, count):
    return "{" + ", ".join(f"%{first + i}" for i in range(count)) + "}"


def cells(constraint, name, count, is_wide=False):
    cast = "double" if is_wide else "u32"
    kind = constraint + ("d" if is_wide else "r")
    return [f'"{kind}"((({cast} *){name})[threadIdx.x * {count} + {i}])' for i in range(count)]


def asm(text, outputs, inputs):
    return f'asm volatile("{text}" : {", ".join(outputs)} : {", ".join(inputs)} : "memory");'


def mma(m, n, k, sum_type, a, b, more=""):
    opcode = f"mma.sync.aligned.m{m}n{n}k{k}.row.col{more}.{sum_type}.{a}.{b}.{sum_type}"
    wide = a == "f64"
    words = [m * k * BITS[a] // 32, k * n * BITS[b] // 32, m * n * BITS[sum_type] // 32]
    na, nb, nc = (count // (64 if wide else 32) for count in words)
    lists = [registers(*each) for each in ((0, nc), (nc, na), (nc + na, nb), (nc + na + nb, nc))]
    given = cells("", "a", na, wide) + cells("", "b", nb, wide) + cells("", "c", nc, wide)
    body = asm(f"{opcode} {', '.join(lists)};", cells("=", "d", nc, wide), given)
    return Form(opcode, list(zip((a, b, sum_type), words, strict=True)), words[2], body)


def wmma(m, n, k, sum_type, element, orders):
    types = {"f16": "half", "bf16": "__nv_bfloat16", "f32": "float", "tf32": "float"}
    types |= {"f64": "double", "s8": "signed char", "u8": "unsigned char", "s32": "int"}
    own = "wmma::precision::tf32" if element == "tf32" else types[element]
    shape, total = f"{m}, {n}, {k}", types[sum_type]
    words = [32 * 32 * BITS[t] // 32 for t in (element, element, sum_type)]
    body = f"""wmma::fragment<wmma::matrix_a, {shape}, {own}, wmma::{orders[0]}_major> x;
wmma::fragment<wmma::matrix_b, {shape}, {own}, wmma::{orders[1]}_major> y;
wmma::fragment<wmma::accumulator, {shape}, {total}> z;
wmma::load_matrix_sync(x, (const {types[element]} *)a, 32);
wmma::load_matrix_sync(y, (const {types[element]} *)b, 32);
wmma::load_matrix_sync(z, (const {total} *)c, 32, wmma::mem_{orders[2]}_major);
wmma::mma_sync(z, x, y, z);
wmma::store_matrix_sync(({total} *)d, z, 32, wmma::mem_{orders[2]}_major);
for (int i = 0; i < z.num_elements; i++)
  (({total} *)(d + {words[2]}))[threadIdx.x * 8 + i] = z.x[i];"""
    name = f"wmma.m{m}n{n}k{k}.{sum_type}.{element}.{'.'.join(orders)}"
    inputs = list(zip((element, element, sum_type), words, strict=True))
    return Form(name, inputs, words[2] + 256, body)


def wgmma(n, sum_type, a, b, swizzle=1, transposed="00", scales=(1, 1, 1), held=False, base=0):
    """With `held`, the first operand is in registers. Swizzles 1, 2, 3 are 128, 64 and 32 bytes."""
    opcode = f"wgmma.mma_async.sync.aligned.m64n{n}k{256 // BITS[a]}.{sum_type}.{a}.{b}"
    count, width = n * BITS[sum_type] // 64, [16, 128, 64, 32][swizzle]
    leading, stride = 8 * width * 2 + 1024 * (not swizzle), 8 * width
    start = 32 * base + (8 if width > 32 and transposed == "00" else 0)
    descriptors = [
        f'"l"(describe({t} + {start}, {leading}, {stride}, {base}, {swizzle}))' for t in "xy"
    ]
    given = [*(cells("", "a", 4) if held else descriptors[:1]), descriptors[1]]
    first = registers(count, 4) if held else f"%{count}"
    rest = [scales[0], *scales[1:] * (a in FLOATS), *transposed[held:] * (BITS[a] == 16)]
    operands = [registers(0, count), first, f"%{count + len(given) - 1}", *map(str, rest)]
    text = f"wgmma.fence.sync.aligned; {opcode} {', '.join(operands)};"
    text += " wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
    body = f"""TILE(x, {TILE_WORDS}); TILE(y, {TILE_WORDS});
copy(x, a, {TILE_WORDS}); copy(y, b, {TILE_WORDS}); copy(d, c, {128 * count});
{asm(text, cells("+", "d", count), given)}"""
    name = f"{opcode} swizzle {swizzle}, transposed {transposed}, scales {scales}, base {base}"
    inputs = [(a, TILE_WORDS), (b, TILE_WORDS), (sum_type, 128 * count)]
    return Form(name + ", a in registers" * held, inputs, 128 * count, body, 128)


def matrix_moves():
    row = '"r"(shared_address(x + threadIdx.x * 5 % 32 * 8))'
    for count, trans in itertools.product((1, 2, 4), ("", ".trans")):
        rest = f"matrix.sync.aligned.m8n8.x{count}{trans}.shared.b16"
        load = asm(f"ld{rest} {registers(0, count)}, [%{count}];", cells("=", "d", count), [row])
        store = asm(f"st{rest} [%0], {registers(1, count)};", [], [row, *cells("", "b", count)])
        start, inputs = "TILE(x, 256); copy(x, a, 256);", [("s32", 256), ("s32", 128), ("s32", 0)]
        yield Form(f"ld{rest}", inputs, 32 * count, start + load)
        yield Form(f"st{rest}", inputs, 256, f"{start}{store} copy(d, x, 256);")
    opcode = "movmatrix.sync.aligned.m8n8.trans.b16"
    yield Form(opcode, inputs, 32, asm(f"{opcode} %0, %1;", cells("=", "d", 1), cells("", "a", 1)))


def conversions():
    for more in ("rna", "rna.satfinite", "rn", "rz", "rn.relu"):
        opcode = f"cvt.{more}.tf32.f32"
        body = asm(f"{opcode} %0, %1;", cells("=", "d", 1), cells("", "a", 1))
        yield Form(opcode, [("f32", 256), ("f32", 0), ("f32", 0)], 256, body, 256)


def vector_atomics():
    forms = [("add", "f32", 2), ("add", "f32", 4), ("add", "f16", 8), ("max", "bf16", 4)]
    forms += [("min", "f16", 2), ("add", "bf16x2", 4), ("max", "f16x2", 2)]
    for op, kind, count in forms:
        opcode = f"atom.global.{op}{'.noftz' * (kind != 'f32')}.v{count}.{kind}"
        cast, letter = ("uint16_t", "h") if kind in ("f16", "bf16") else ("u32", "r")
        at = [f"[threadIdx.x * {count} + {i}]" for i in range(count)]
        old = [f'"={letter}"((({cast} *)(d + 128)){each})' for each in at]
        added = [f'"{letter}"((({cast} *)b){each})' for each in at]
        text = f"{opcode} {registers(0, count)}, [%{count}], {registers(count + 1, count)};"
        body = "copy(d, a, 128);" + asm(text, old, [f'"l"(&(({cast} *)d){at[0]})', *added])
        yield Form(opcode, [(kind.removesuffix("x2"), 128)] * 2 + [("f32", 0)], 256, body)


def fusions():
    """ptxas fuses some of these products into their sums. %0 and %1 are results."""
    bodies = [
        "mul m, %2, %3; add %0, m, %4; sub %1, %4, m;",
        "mul m, %2, %3; sub %0, m, %4; max %1, m, %4;",
        "mul m, %2, %3; mul n, %3, %4; sub %0, n, m; add %1, %2, %2;",
        "mul m, %2, %3; mul n, %3, %4; add %0, m, n; neg %1, m;",
        "mul m, %2, %3; neg n, m; sub %0, n, %4; sub %1, %4, n;",
        "mul.rn m, %2, %3; add %0, m, %4; mul n, %3, %4; add.rn %1, n, %2;",
    ]
    for kind, body in itertools.product(("f32", "f16x2", "bf16x2"), bodies):
        text = "{ .reg .b32 m, n; " + re.sub(r"([a-z.]{3,}) ", rf"\1.{kind} ", body) + " }"
        given = [cell for name in "abc" for cell in cells("", name, 1)]
        code = asm(text, cells("=", "d", 2), given)
        yield Form(f"{kind}: {body}", [(kind.removesuffix("x2"), 32)] * 3, 64, code)


def tensor_copy(size, dims, box, at, swizzle=0, fill=0, steps=(1, 1, 1), stores=False):
    """Elements of 2 and 4 bytes are f16 and f32. Swizzles 1, 2, 3 are 32, 64 and 128 bytes."""
    rank, strides = len(dims), [256, 256 * 20]
    count = np.prod([box[0], *(-(-b // s) for b, s in zip(box[1:], steps[1:], strict=False))])
    place = f"[%1, {{{', '.join(map(str, at))}}}]"
    given = ['"r"(shared_address(x))', '"l"(map)', '"r"(shared_address(&barrier))']
    if stores:
        text = f"cp.async.bulk.tensor.{rank}d.global.shared::cta.bulk_group {place}, [%0];"
        text += "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
    else:
        text = "mbarrier.init.shared.b64 [%2], 1; fence.proxy.async;"
        text += f"mbarrier.arrive.expect_tx.shared.b64 _, [%2], {size * count};"
        text += f"cp.async.bulk.tensor.{rank}d.shared::cluster.global.mbarrier::complete_tx::bytes"
        text += f" [%0], {place}, [%2]; {{ .reg .pred p; again: "
        text += "mbarrier.try_wait.parity.shared.b64 p, [%2], 0; @!p bra again; }"
    body = f"""TILE(x, 1024); __shared__ u64 barrier; copy(x, b, 1024);
if (threadIdx.x == 0) {asm(text, [], given)} {"" if stores else "copy(d, x, 1024);"}"""
    fields = [{1: 0, 2: 6, 4: 7}[size], rank, swizzle, fill, int(stores), dims, strides, box, steps]
    described = str(fields).translate(str.maketrans("[]()", "{}{}"))
    name = f"cp.async.bulk.tensor {described} at {at}"
    return Form(name, [("s32", 4096), ("s32", 1024), ("s32", 0)], 4096, body, map=described)


def all_forms():
    fp8, bytes_ = ("e4m3", "e5m2"), ("s8", "u8")
    forms = [mma(16, 8, k, total, "f16", "f16") for k in (8, 16) for total in ("f32", "f16")]
    forms += [
        mma(16, 8, k, "f32", t, t) for t, ks in (("bf16", (8, 16)), ("tf32", (4, 8))) for k in ks
    ]
    forms += [mma(m, 8, k, "f64", "f64", "f64") for m, k in ((8, 4), (16, 4), (16, 8), (16, 16))]
    forms += [mma(16, 8, 32, "f32", *pair) for pair in itertools.product(fp8, fp8)]
    forms += [mma(16, 8, k, total, "e4m3", "e4m3") for k, total in ((16, "f32"), (32, "f16"))]
    forms += [mma(16, 8, 32, "s32", *pair) for pair in itertools.product(bytes_, bytes_)]
    forms += [mma(m, 8, 16, "s32", "s8", "s8", ".satfinite") for m in (8, 16)]
    forms += [mma(16, 8, 64, "s32", "s4", "u4")]
    for i, shape in enumerate(((16, 16, 16), (32, 8, 16), (8, 32, 16))):
        for j, pair in enumerate((("f32", "f16"), ("f16", "f16"), ("f32", "bf16"), ("s32", "s8"))):
            forms += [
                wmma(*shape, *pair, [("row", "col")[(3 * i + j) >> bit & 1] for bit in range(3)])
            ]
    forms += [wmma(16, 16, 8, "f32", "tf32", orders) for orders in (["row"] * 3, ["col"] * 3)]
    forms += [wmma(8, 8, 4, "f64", "f64", ["row", "col", "row"])]
    forms += [wgmma(16, "f32", t, t) for t in ("f16", "bf16", "tf32", *fp8)]
    forms += [wgmma(16, "f16", t, t) for t in ("f16", "e4m3")] + [wgmma(8, "f32", *fp8)]
    forms += [wgmma(24, "s32", "s8", "u8"), wgmma(16, "s32", "s8", "s8", held=True)]
    forms += [wgmma(16, "f32", t, t, held=True) for t in ("bf16", "tf32", "e4m3")]
    for swizzle, transposed in itertools.product(range(4), ("00", "11")):
        forms += [wgmma(80, "f32", "f16", "f16", swizzle, transposed)]
    forms += [wgmma(8, "f32", "f16", "f16", scales=s) for s in ((0, 1, 1), (1, -1, 1), (0, -1, -1))]
    forms += [wgmma(16, "f32", "f16", "f16", base=3)]
    forms += [*matrix_moves(), *conversions(), *vector_atomics()]
    for swizzle, stores in itertools.product(range(4), (False, True)):
        box = (8 << swizzle, 12)
        forms += [tensor_copy(2, (72, 14), box, (24, 5), swizzle, stores=stores)]
    forms += [tensor_copy(size, (40, 9), (16, 8), (32, -3), fill=1) for size in (2, 4)]
    forms += [tensor_copy(1, (100,), (64,), (48,)), tensor_copy(2, (72, 14), (16, 8), (0, 0), 3)]
    return [*forms, tensor_copy(4, (20, 9, 3), (8, 7, 2), (-4, 4, 1), steps=(1, 2, 1)), *fusions()]


def draw(rng, kind, words, trial, is_sum):
    """Each trial has one of seven kinds of value. A sum is about as large as the products."""
    if kind not in FLOATS:
        return rng.integers(0, 1 << 32, words, np.uint32)
    (exponent, mantissa), count, way = FLOATS[kind], words * 32 // BITS[kind], trial % 7
    bias, top = (1 << exponent - 1) - 1, (1 << exponent) - 1
    centre = {3: 1 if is_sum else bias // 2 - 3, 4: top - 2 if is_sum else bias + bias // 2}.get(
        way, bias
    )
    spread = {1: min(bias, 14), 6: bias}.get(way, 2)
    exponents = np.clip(centre + rng.integers(-spread, spread + 1, count), 0, top - 1)
    fractions = rng.integers(0, 1 << mantissa, count, np.uint64)
    values = exponents.astype(np.uint64) << mantissa | fractions
    specials = [
        0,
        1,
        (1 << mantissa) - 1,
        top << mantissa,
        (top << mantissa) - 1,
        (top + 1 << mantissa) - 1,
    ]
    specials += [(top << mantissa) + 1, 3 << mantissa - 2]
    if way == 2:
        values = np.where(
            rng.random(count) < 0.04, rng.choice(np.array(specials, np.uint64), count), values
        )
    if way == 5:  # zeros, beside subnormals
        values = np.where(
            rng.random(count) < 0.8, 0, np.where(rng.random(count) < 0.5, fractions, values)
        )
    signs = rng.random(count) < (0.5 if trial < 14 or (way == 5 and trial < 21) else 0.97 * is_sum)
    values = values.astype(np.uint64) | signs.astype(np.uint64) << exponent + mantissa
    return values.astype(f"u{BITS[kind] // 8}").view(np.uint32)


def inputs(form):
    """For each trial, the words of a, b and c."""
    rng = np.random.default_rng(zlib.crc32(form.name.encode()))
    return [
        [draw(rng, *given, trial, i == 2) for i, given in enumerate(form.inputs)]
        for trial in range(TRIALS)
    ]


def build(forms, compiler, folder):
    kernels = [f"__global__ void k{i}(GIVEN) {{\n{f.body}\n}}\n" for i, f in enumerate(forms)]
    rows = [
        f"{{k{i}, {f.threads}, {{{','.join(str(n) for _, n in f.inputs)},{f.words}}}, {f.map}}},\n"
        for i, f in enumerate(forms)
    ]
    table = f"const Form forms[] = {{\n{''.join(rows)}}};\n"
    (folder / "forms.inc").write_text("".join(kernels) + table)
    options = ["-gencode=arch=compute_90a,code=sm_90a", "-w", f"-DTRIALS={TRIALS}", f"-I{folder}"]
    options += [Path(__file__).resolve().parent / "data/tensor_cores.cu", "-o", "forms"]
    subprocess.run([*compiler, *options], cwd=folder, check=True)
    return folder / "forms"


def run(forms, program, first=0):
    given = b"".join(part.tobytes() for f in forms for trial in inputs(f) for part in trial)
    words = np.frombuffer(
        subprocess.check_output([program, str(first), str(len(forms))], input=given, timeout=100),
        np.uint32,
    )
    parts = np.split(words, np.cumsum([TRIALS * f.words for f in forms])[:-1])
    return {f.name: part.reshape(TRIALS, -1) for f, part in zip(forms, parts, strict=True)}


def answers_of(results):
    return {name: hashlib.sha256(each.tobytes()).hexdigest()[:16] for name, each in results.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        found = run(all_forms(), build(all_forms(), ["nvcc"], Path(work)))
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    device = subprocess.check_output(query, text=True).splitlines()[0]
    record = {"format": 1, "device": device, "answers": answers_of(found)}
    Path(sys.argv[1]).write_text(json.dumps(record, indent=0) + "\n")
