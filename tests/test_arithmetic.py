"""The built-in ops that do arithmetic: right kernels pass, and a fault is shown at its line."""

import shutil

import pytest
from conftest import DATA, ROOT, kinds

HIGHEST = 3.4028234e38


def test_ops_lists_each_signature(nanfuzz):
    listed = {op["name"]: op["signature"] for op in nanfuzz("ops", status=0)["ops"]}
    assert listed["cross-entropy"].startswith("x: T[rows, n], labels: I[rows] in 0..n - 1 | -100")
    assert all(" -> " in signature for signature in listed.values()) and "maxloc" in listed


@pytest.mark.bulk
@pytest.mark.parametrize("name", ["sums", "layers", "attention", "route"])
def test_the_right_kernels_are_clean(nanfuzz, device, name):
    run = (f"builtin/{name}@{device}", "--max-bytes=32K")
    (target,) = nanfuzz.fuzz(*run, status=0, cases=1000)["targets"]
    assert not target["untested"]["ops"] and not target["untested"]["dtypes"]
    assert target["judged"] > 4 * target["skipped"]


@pytest.mark.bulk
@pytest.mark.long
@pytest.mark.parametrize("flags", ["", "--use_fast_math"])
def test_other_right_styles_are_clean(nanfuzz, device, flags):
    run = (f"{DATA}/styles.cu@{device}", f"--cflags={flags}", "--max-bytes=16K")
    nanfuzz.fuzz(*run, status=0, cases=5000)


@pytest.mark.bulk
@pytest.mark.parametrize("name", ["numpy/sum", "numpy/nanvar", "numpy/cumsum", "numpy/add-at"])
def test_the_references_agree_with_numpy(nanfuzz, name):
    nanfuzz.fuzz(name, "--dtype=f64", "--max-bytes=4K", status=0, cases=300)


@pytest.mark.parametrize("seed", range(5))
def test_a_masked_first_tile_is_among_the_first_hundred_cases(nanfuzz, seed):
    run = ("faults/cross-entropy-masked-tile@cpu", "--stop-on-first")
    (finding,) = nanfuzz.fuzz(*run, status=1, cases=100, seed=seed)["findings"]
    assert finding["input"] == "rows 1, n 33; x: all -inf, but x[0, 32] = 0; labels: [32]"


@pytest.mark.parametrize(
    ("name", "code", "what"),
    [
        ("cross-entropy-masked-tile", "expf(from - to)", "made a NaN, by `sub` of -inf and -inf"),
        ("layernorm-no-eps", "rsqrtf(variance", "made an infinity, by `rsqrt` of 0"),
        ("cross-entropy-log-of-share", "-logf(", "got the constant"),
        ("var-clamps-nan", "fmaxf(squares", "lost a NaN, by `max` of nan and 0"),
        ("attention-masks-scores", "term * v[", "read v[0, 1, 0] = nan, which the reference"),
        ("var-one-pass", "centre * centre", "lost accuracy: `fma` of"),
        ("sum-half-partials", "__float2half", "lost accuracy: `cvt` of"),
        ("rmsnorm-weight-wraps", "i % 1024", "nothing read weight[1024]"),
        ("mean-padded-count", "value[row] =", "the formula differs"),
        ("segsum-skips-empty", "value[segment] =", "but nothing wrote value["),
    ],
)
def test_a_fault_is_shown_at_its_line(nanfuzz, name, code, what):
    result = nanfuzz("replay", f"faults/{name}@cpu", ROOT / "corpus/faults" / name, status=1)
    where = result["findings"][0]["where"]
    assert code in where["text"] and what in where["what"]


@pytest.mark.bulk
def test_a_repro_follows_the_fix(nanfuzz, device):
    name = "attention-masks-scores"
    result = nanfuzz("replay", f"faults/{name}@{device}", ROOT / "corpus/faults" / name, status=1)
    assert "FAIL: nan-returned" in nanfuzz.repro(result["findings"][0]).stdout
    assert nanfuzz.repro(result["findings"][0], "-DFIXED=1").stdout == "pass\n"


def replay_with_result(nanfuzz, op, values, result, *options, status):
    """Judges one result for one row."""
    source = "#include <stdlib.h>\nvoid f(const float *x, long rows, long n, float *value) {"
    target = nanfuzz.write("k.c", source + '*value = strtof(getenv("RESULT"), 0); }') + ":f"
    case = {"op": op, "dtype": "f32", "shape": [1, len(values)], "axes": [1], "values": values}
    run = (target, nanfuzz.write("case.json", case), *options)
    return nanfuzz("replay", *run, status=status, env={"RESULT": str(result)})


LONG_ROW = """#include <math.h>
void f(const float *x, const float *scale, long n, float *y) {
  float sum = 0;
  for (long i = 0; i < n; i++) sum += x[i];
  for (long i = 0; i < n; i++) y[i] = %s;
}"""


@pytest.mark.parametrize(
    ("kernel", "reference", "status"),
    [
        ("x[i] * *scale", "x * scale", 0),
        ("x[i] * *scale * 1.002f", "x * scale", 1),
        ("x[i] - sum / n", "x - x.mean(dtype='f8')", 0),
        ("x[i] - sum / n", "x - np.nanmean(x, dtype='f8')", 0),
        ("x[i] * (2 + cosf(i * 0.9f))", "x * (2 + np.cos(np.arange(x.size) * 0.9))", 0),
    ],
)
def test_a_long_row_widens_the_bound_only_if_it_adds_roundings(nanfuzz, kernel, reference, status):
    nanfuzz.write("k.c", LONG_ROW % kernel)
    nanfuzz.write("r.py", f"import numpy as np\ndef f(x, scale): return {reference}")
    signature = "x: f32[n], scale: f32[1] -> y: f32[n]"
    arguments = [{"name": "n", "value": 200_000}]
    arguments += [{"name": "x", "fill": 0.7}, {"name": "scale", "fill": 3}]
    case = {"format": 2, "op": "kernel", "dtype": "f32", "signature": signature}
    case = nanfuzz.write("case.json", case | {"arguments": arguments})
    run = ("k.c:f", case, "--reference=r.py:f", f"--signature={signature}")
    assert nanfuzz("replay", *run, status=status)["slices"] > 150_000


@pytest.mark.parametrize(
    ("op", "values", "result", "verdict"),
    [
        ("sum", [1, 2, 3], 6.000001, "pass"),
        ("sum", [1, 2, 3], 6.001, "inaccurate"),
        ("sum", [1e8, 1, -1e8], 0, "unjudged"),
        ("sum", [1, "nan"], 1, "nan-dropped"),
        ("sum", [1, "inf"], "nan", "nan-returned"),
        ("sum", ["-inf", "inf"], 0, "unjudged"),
        ("sum", [HIGHEST, HIGHEST, -HIGHEST, -HIGHEST, 1], "inf", "unjudged"),
        ("mean", [-HIGHEST, 0, 0, -1e33], "-inf", "unjudged"),
        ("mean", [-7e35] * 600, "-inf", "unjudged"),
        ("prod", [0, "nan"], 0, "nan-dropped"),
        ("prod", [1e30, 1e-30, 1e30, 1e-30], "inf", "unjudged"),
        ("prod", [1e30] * 11 + [1e-30] * 10, 0, "unjudged"),
        ("prod", [1e5] * 11, 0, "inaccurate"),
        ("var", [40000, 40001, 40002, 40003], 128, "inaccurate"),
        ("norm", [300, 400], "inf", "wrong-value"),
    ],
)
def test_one_result(nanfuzz, op, values, result, verdict):
    status = {"pass": 0, "unjudged": 3}.get(verdict, 1)
    judged = replay_with_result(nanfuzz, op, values, result, status=status)
    assert status != 1 or kinds(judged) == {verdict}


def test_a_loss_that_f32_gets_exactly_by_chance_is_still_sensitive(nanfuzz):
    source = "void f(float *x, long *labels, long rows, long n, float *value) { *value = 0x1p-18; }"
    values = {"x": ["12.723519", "25.447039"], "labels": [1]}
    arguments = [{"name": "rows", "value": 1}, {"name": "n", "value": 2}]
    arguments += [{"name": name, "values": given} for name, given in values.items()]
    case = {"format": 2, "op": "cross-entropy", "dtype": "f32", "arguments": arguments}
    target = nanfuzz.write("k.c", source) + ":f"
    nanfuzz("replay", target, nanfuzz.write("case.json", case), status=0)


@pytest.mark.parametrize(("error", "status"), [("0", 0), ("1e-11", 1)])
def test_a_loss_in_f64_may_round_each_term_that_it_adds_to_one(nanfuzz, error, status):
    source = """#include <math.h>
    void f(const double *x, const long *labels, long rows, long n, double *value) {
      double sum = 0;
      for (long i = 0; i < n; i++) sum += exp(x[i] - x[0]);
      *value = (x[0] + log(sum)) - x[0] + ERROR;
    }"""
    arguments = [{"name": "rows", "value": 1}, {"name": "n", "value": 250}]
    arguments += [{"name": "x", "fill": 100, "set": {"0": 135}}, {"name": "labels", "values": [0]}]
    case = {"format": 2, "op": "cross-entropy", "dtype": "f64", "arguments": arguments}
    target = nanfuzz.write("k.c", source.replace("ERROR", error)) + ":f"
    nanfuzz("replay", target, nanfuzz.write("case.json", case), status=status)


SCALES_FIRST = """#include <tgmath.h>
void f(T *x, T *weight, T *bias, float eps, long rows, long n, T *value) {
  for (long row = 0; row < rows; row++)
    for (long i = 0; i < n; i++) {
      const T scale = 1 / sqrt((double)eps), mean = x[row * n + i];
      value[row * n + i] = (fma(mean, scale, -mean * scale) + ERROR) * weight[i] + bias[i];
    }
}"""


def norm_of_one_element(nanfuzz, dtype, error):
    source = SCALES_FIRST.replace("T ", "float " if dtype == "f32" else "double ")
    return nanfuzz.write("k.c", source.replace("ERROR", str(error))) + ":f"


@pytest.mark.parametrize(
    ("dtype", "error", "status"),
    [("f32", 0, 0), ("f32", 1e-4, 1), ("f64", 0, 0), ("f64", 1e-11, 1)],
)
@pytest.mark.parametrize(("axis", "limit"), [(0, "--rows=1"), (1, "--length=1")])
def test_a_norm_of_one_element_may_scale_before_it_subtracts(
    nanfuzz, axis, limit, dtype, error, status
):
    reference = f"""def norm(x, weight, bias, eps):
    centred = x - x.mean({axis}, keepdims=True)
    return centred / ((centred**2).mean({axis}, keepdims=True) + eps) ** 0.5 * weight + bias"""
    signature = (
        "x: T[rows, n] in -1000..1000, weight: T[n] finite, bias: T[n] finite, eps: f32 = 1e-5"
        " -> value: T[rows, n]"
    )
    run = [norm_of_one_element(nanfuzz, dtype, error), f"--dtype={dtype}", limit, "--max-bytes=4K"]
    run += [f"--signature={signature}", f"--reference={nanfuzz.write('r.py', reference)}:norm"]
    nanfuzz.fuzz(*run, "--stop-on-first", status=status, cases=200)


@pytest.mark.parametrize("dtype", ["f32", "f64"])
def test_so_may_the_built_in_layer_norm(nanfuzz, dtype):
    arguments = [{"name": "rows", "value": 3}, {"name": "n", "value": 1}]
    arguments += [{"name": "eps", "value": "1e-5"}, {"name": "x", "values": [-50, 3, 999]}]
    arguments += [{"name": "weight", "values": [1]}, {"name": "bias", "values": [0]}]
    case = {"format": 2, "op": "layernorm", "dtype": dtype, "arguments": arguments}
    target = norm_of_one_element(nanfuzz, dtype, 0)
    nanfuzz("replay", target, nanfuzz.write("case.json", case), status=0)


GRADIENTS = """import numpy as np
def total(x): return x.sum(-1, keepdims=True)

def unit(x, g):
    norm = np.sqrt(total(x * x))
    return (g - x / norm * total(x / norm * g)) / norm

def unit_expanded(x, g):
    scale = 1 / np.sqrt(total(x * x))
    return g * scale - x * total(x * g) * scale**3

def softmax(x, g):
    p = np.exp(x - np.logaddexp.reduce(x, -1, keepdims=True))
    return p * g - p * total(p * g)

def softmax_expanded(x, g):
    terms = np.exp(x - x.max(-1, keepdims=True))
    return terms * (g - total(terms * g) / total(terms)) / total(terms)
"""


@pytest.mark.parametrize(
    ("name", "length", "dtype", "values"),
    [("unit", 1, "f32,f64", "0.001..1"), ("softmax", 2, "f64", "-100..100")],
)
def test_a_gradient_whose_terms_cancel_may_be_expanded(nanfuzz, name, length, dtype, values):
    file = nanfuzz.write("gradients.py", GRADIENTS)
    signature = f"x: T[rows, n] in {values}, g: T[rows, n] in -1000..1000 -> y: T[rows, n]"
    run = [f"{file}:{name}_expanded", f"--reference={file}:{name}", f"--signature={signature}"]
    run += [f"--length={length}", f"--dtype={dtype}", "--max-bytes=4K", "--stop-on-first"]
    nanfuzz.fuzz(*run, status=0, cases=200)


@pytest.mark.parametrize(("error", "status"), [(1.5e-5, 0), (2e-4, 1)])
def test_the_gradient_of_a_norm_of_two_elements_may_round_its_terms(nanfuzz, error, status):
    source = f"""def mean(x): return x.mean(-1, keepdims=True)
def right(x, g):
    scale = (mean((x - mean(x)) ** 2) + 1e-5) ** -0.5
    y = (x - mean(x)) * scale
    return (g - mean(g) - y * mean(g * y)) * scale
def off(x, g): return (right(x.astype(float), g.astype(float)) + {error}).astype(x.dtype)"""
    file, signature = nanfuzz.write("norm.py", source), "x: T[n], g: T[n] -> y: T[n]"
    arguments = [{"name": "n", "value": 2}, {"name": "x", "values": [2.125, 1.625]}]
    arguments += [{"name": "g", "values": [-1, 0.625]}]
    case = {"format": 2, "signature": signature, "dtype": "f32", "arguments": arguments}
    run = (f"{file}:off", nanfuzz.write("case.json", case), f"--reference={file}:right")
    nanfuzz("replay", *run, status=status)


def test_a_contract_may_skip_nan_or_leave_accuracy_open(nanfuzz):
    replay_with_result(nanfuzz, "mean", [1, "nan", 3], 2, "--contract=numpy-nan", status=0)
    silent = nanfuzz.write("silent.json", {"accuracy": "unspecified"})
    result = replay_with_result(nanfuzz, "sum", [1, 2], 3.1, "--contract", silent, status=1)
    assert result["findings"][0]["severity"] == "hazard"


@pytest.mark.bulk
@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("paged-attention", "nan-returned"),
        ("gumbel-max", "check-failed"),
        ("cumprod-backward", "nan-returned"),
    ],
)
@pytest.mark.long
def test_a_model_of_a_public_report(nanfuzz, device, monkeypatch, name, kind):
    shutil.copytree(ROOT / "examples/reports", nanfuzz.folder, dirs_exist_ok=True)
    (finding,) = nanfuzz.fuzz(f"{name}@{device}", "--stop-on-first", status=1)["findings"]
    assert finding["kind"] == kind and nanfuzz.repro(finding).returncode == 1
    monkeypatch.setenv("FIXED", "1")
    assert nanfuzz.repro(finding).stdout == "pass\n"
    nanfuzz.fuzz(f"{name}@{device}", status=0, cases=200)


RMS_NORM = """#include <math.h>
void f(const double *x, const double *weight, float eps, long rows, long n, double *value) {
  for (long i = 0; i < rows * n; i++)
    value[i] = isinf(x[0]) ? NAN : 1;
}"""


@pytest.mark.parametrize(
    ("x", "status"), [([["inf", 0]], 3), ([["inf", 0], [1, 1]], 1), ([[1e200, 1e200]], 3)]
)
def test_a_row_that_the_reference_cannot_compute_is_not_judged(nanfuzz, x, status):
    given = {"rows": len(x), "n": 2}
    arguments = [{"name": name, "value": size} for name, size in given.items()]
    arguments += [{"name": "x", "values": x}, {"name": "weight", "fill": 1}]
    case = nanfuzz.write(
        "c.json", {"format": 2, "op": "rmsnorm", "dtype": "f64", "arguments": arguments}
    )
    nanfuzz("replay", nanfuzz.write("k.c", RMS_NORM) + ":f", case, status=status)


@pytest.mark.parametrize(
    ("scale", "weight", "status"), [(1e-38, "inf", 0), (1e-38, 1e36, 0), (1e-25, "inf", 1)]
)
def test_a_mean_may_lose_what_is_flushed_whatever_multiplies_it(nanfuzz, scale, weight, status):
    source = """void f(float *x, float *weight, float *bias, float eps, long rows, long n,
                       float *value) { // as if each x[i] / n were flushed, so that the mean is 0
      for (long i = 0; i < n; i++) value[i] = i ? bias[i] : x[i] * 316.22777f * weight[i];
    }"""
    given = {"x": [2 * scale, 3 * scale, 4 * scale], "weight": [weight, 0, 0], "bias": [0, 1, 1]}
    arguments = [{"name": "rows", "value": 1}, {"name": "n", "value": 3}]
    arguments += [{"name": name, "values": values} for name, values in given.items()]
    case = {"format": 2, "op": "layernorm", "dtype": "f32", "arguments": arguments}
    run = (nanfuzz.write("k.c", source) + ":f", nanfuzz.write("case.json", case))
    nanfuzz("replay", *run, status=status)


def test_a_difference_that_overflows_when_squared_is_no_fault(nanfuzz):
    case = {"op": "var", "dtype": "f32", "shape": [1, 12], "axes": [1], "fill": 9.2236e18}
    nanfuzz.write("case.json", case | {"set": {"5": -9.2234e18}})
    nanfuzz.write(
        "welford.c",
        """void var(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
          float mean = 0, squares = 0;
          for (int64_t i = 0; i < n; i++) {
            const float step = x[i] - mean;
            mean += step / (i + 1);
            squares += i ? step * step * i / (i + 1) : 0;
          }
          *value = squares / n;
        }""",
    )
    nanfuzz.write("plain.json", case | {"fill": 1})
    result = nanfuzz("replay", "welford.c:var", "--op=var", "case.json", "plain.json", status=0)
    assert result["targets"][0]["skipped"] == 1
