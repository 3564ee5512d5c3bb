"""--call, and the options that fit it to a kernel as it is written."""

import shlex
import subprocess

import pytest
from conftest import DATA, kinds, of_kind

SMALL = ("--max-bytes", "16K", "--device", "cpu")
# Each is right under the cxx contract, and neither has the signature of a row function.
LIBRARY = """
#include <cstdint>
void log_to_server(const char *);
void never_reached() { log_to_server("x"); }
template <class T> int best_of(const T *first, const T *last, bool is_max) {
  const T *best = first;
  for (const T *p = first; p < last; p++)
    if (is_max ? *best < *p : *p < *best) best = p;
  return int(best - first);
}
int main() { never_reached(); }
"""
ROWS = "for (int r = 0; r < rows; r++) { int i = best_of(x + r * n, x + r * n + n, is_max); %s }"
BOTH = ROWS % "index[r] = i; value[r] = x[r * n + i];"
KERNEL = """
#include <cfloat>
void log_to_server(const char *);
__global__ void argmax(const float *x, int *out, int n) {
  float best = -FLT_MAX;
  int at = -1;
  for (int i = 0; i < n; i++)
    if (x[blockIdx.x * n + i] > best) best = x[blockIdx.x * n + i], at = i;
  out[blockIdx.x] = at;
}
void launch(const float *x, int *out, int n) { log_to_server("x"); argmax<<<1, 1>>>(x, out, n); }
"""
ARGMAX = (
    "--op=argmax",
    "--index-type=i32",
    "--call",
    "argmax<<<rows, 1, 0, stream>>>(x, index, n)",
)


@pytest.fixture
def library(nanfuzz):
    return nanfuzz.write("lib.cpp", LIBRARY)


def check_argmax(nanfuzz, name, *options):
    run = (nanfuzz.write(name, KERNEL), *ARGMAX, "--max-bytes=4K", *options)
    finding = of_kind(nanfuzz.fuzz(*run, status=1, cases=300), "index-out-of-range")
    assert finding["shape"] == [1, 1] and finding["got"] == "index -1"
    assert "FAIL: index-out-of-range" in nanfuzz.repro(finding).stdout
    return finding


def test_a_plain_kernel(nanfuzz):
    finding = check_argmax(nanfuzz, "k.cu", "--device=cpu")
    report = (nanfuzz.folder / finding["case"]).with_name("report.md").read_text()
    replay = next(line for line in report.splitlines() if "nanfuzz replay" in line)
    nanfuzz(*shlex.split(replay[replay.index("replay") :]), status=1)


@pytest.mark.gpu
def test_a_plain_kernel_in_a_header_on_a_gpu(nanfuzz):
    check_argmax(nanfuzz, "k.h", "--device=cuda")


def test_several_ops_and_dtypes_in_one_run(nanfuzz, library):
    run = (library, "--call", BOTH, "--op=maxloc,minloc,argmin", "--dtype=f32,f64", *SMALL)
    (target,) = nanfuzz.fuzz(*run, "--contract=cxx", status=0, cases=300)["targets"]
    assert set(target["covered"]["ops"]) == {"maxloc", "minloc", "argmin"}
    assert set(target["covered"]["dtypes"]) == {"f32", "f64"}
    finding = of_kind(nanfuzz.fuzz(*run, status=1, cases=300), "nan-dropped")
    assert nanfuzz.repro(finding).returncode == 1


def test_only_the_outputs_that_it_names_are_judged(nanfuzz, library):
    run = (library, "--op=maxloc", "--contract=cxx", *SMALL)
    call = "--call=" + ROWS % "index[r] = i; /* value */"
    (target,) = nanfuzz.fuzz(*run, call, status=0, cases=50)["targets"]
    assert target["covered"]["ops"] == ["argmax"]
    result = nanfuzz.fuzz(*run, call, "--outputs=value,index", status=1, cases=50)
    assert kinds(result) == {"unwritten-output"}
    spoiled = "--call=" + ROWS % "index[r] = i; value[r] = 7;"
    nanfuzz.fuzz(*run, spoiled, "--outputs=index", status=0, cases=50)


@pytest.mark.parametrize(("name", "longest"), [("i8", 127), ("u8", 255), ("u16", None)])
def test_an_index_type_bounds_the_length(nanfuzz, library, name, longest):
    run = (library, "--call", BOTH, "--op=maxloc", "--contract=cxx", "--index-type", name, *SMALL)
    (target,) = nanfuzz.fuzz(*run, status=0, cases=600)["targets"]
    assert target["covered"]["length"] == longest or (
        not longest and target["covered"]["length"] > 255
    )


@pytest.mark.parametrize(("name", "got"), [("i16", "-1"), ("u16", "65535"), ("u32", "4294967295")])
def test_an_index_is_read_with_its_sign(nanfuzz, library, name, got):
    run = (library, "--call=*index = -1", "--op=argmax", "--rows=1", "--index-type", name, *SMALL)
    (finding,) = nanfuzz.fuzz(*run, status=1, cases=20)["findings"]
    assert finding["got"] == f"index {got}" and got in nanfuzz.repro(finding).stdout


def test_a_write_just_past_narrow_indices_is_seen(nanfuzz, library):
    call = ROWS % "index[r] = i; index[rows] = 0;"
    run = (library, "--call", call, "--op=argmax", "--contract=cxx", "--index-type=i32", *SMALL)
    (finding,) = nanfuzz.fuzz(*run, status=1, cases=20)["findings"]
    assert finding["kind"] == "write-outside" and nanfuzz.repro(finding).returncode == 1


@pytest.mark.long
def test_a_list_of_lengths_bounds_search_suite_and_shrinking(nanfuzz, library):
    call = f"if (n != 8 && n != 24 && n != 1000) __builtin_trap(); n -= n > 8; {BOTH}"
    run = (library, "--call", call, "--op=max", "--contract=cxx", "--length=1000,8,24", "--rows=1")
    for result in (nanfuzz.fuzz(*run, status=1, cases=300), nanfuzz("conform", *run, status=1)):
        assert {tuple(f["shape"]) for f in result["findings"]} == {(1, 24)}


def test_scratch_in_c(nanfuzz):
    source = nanfuzz.write("id.c", "static float same(float v) { return v; }\n")
    call = """T *copy = scratch; ((char *)scratch)[scratch_bytes - 1] = 1;
        for (int r = 0; r < rows; r++) copy[r] = same(x[r]), value[r] = copy[r];"""
    nanfuzz.fuzz(source, "--call", call, "--op=max", "--length=1", "--sanitize", status=0, cases=50)


@pytest.mark.parametrize(
    ("options", "text"),
    [
        (["--call=best_of(x, x + n, true)", "--op=max"], "names no output"),
        (["--call=*index = 0", "--op=max"], "names no output of max"),
        (["--call=*value = 0"], "needs a --signature, or one --op"),
        (["--call=*value = 0", "--op=max,min"], "is_max"),
        (["--call=*value = 0;\n*value = misspelt(x)", "--op=max"], "--call:2:"),
        (["--call=never_reached(); *value = 0", "--op=max"], "log_to_server"),
        (["--call=*index = 0", "--op=argmax", "--index-type=i7"], "i7"),
        (["--call=*value = 0", "--op=max", "--length=8,,9"], "--length"),
    ],
)
def test_bad_input(nanfuzz, library, options, text):
    result = nanfuzz.fuzz(library, *options, status=2, cases=5)
    assert text in result["error"] and not result.get("findings")


def test_a_call_is_not_dropped_in_silence(nanfuzz):
    assert "--call is for" in nanfuzz.fuzz("builtin", "--call=*value = 0", status=2)["error"]


def test_an_error_in_a_cuda_call_points_at_it(nanfuzz):
    run = (nanfuzz.write("k.cu", KERNEL), *ARGMAX[2:], "--op=argmax", "--device=cpu")
    error = nanfuzz.fuzz(*run, status=2)["error"]  # int64_t * for int *
    assert "--call(1)" in error or "--call:1" in error


class TestCache:
    @pytest.fixture
    def builds(self, nanfuzz):
        """Gives a target's result, which is a macro of a header, and whether it compiled."""
        real = subprocess.check_output("command -v clang || command -v cc", shell=True, text=True)
        log = nanfuzz.folder / "compiled"
        nanfuzz.write("bin/clang", f'#!/bin/sh\ntouch "{log}"\nexec {real.strip()} "$@"\n')
        (nanfuzz.folder / "bin/clang").chmod(0o755)
        nanfuzz.write("k.c", "#include <inner/result.h>\n")
        nanfuzz.write("late/inner/result.h", "#ifndef RESULT\n#define RESULT 5\n#endif\n")
        case = {"op": "max", "dtype": "f32", "shape": [1, 1], "axes": [1], "fill": 0}
        nanfuzz.write("case.json", case)
        env = {"PATH": f"{nanfuzz.folder}/bin:/usr/bin:/bin", "NANFUZZ_CACHE": f"{log}-cache"}

        def run(include="-I", flags="", **more):
            log.unlink(missing_ok=True)
            flags = f"--cflags={include} early {include} late {flags}"
            done = nanfuzz.text("targets", "k.c", *call, flags, env=env | more)
            compiled = log.exists()
            assert done.returncode == 0, done.stderr
            result = nanfuzz("replay", "k.c", "case.json", *call, flags, status=1, env=env | more)
            return result["findings"][0]["got"], compiled

        call = ("--op=max", "--call=*value = RESULT")
        return run

    @pytest.mark.parametrize("include", ["-I", "-isystem"])
    def test_a_change_to_a_header_is_seen(self, nanfuzz, builds, include):
        assert [builds(include), builds(include)] == [("5", True), ("5", False)]
        nanfuzz.write("late/inner/result.h", "#define RESULT 6\n")
        assert builds(include) == ("6", True)
        nanfuzz.write("early/inner/result.h", "#define RESULT 7\n")
        assert [builds(include), builds(include)] == [("7", True), ("7", False)]

    def test_a_change_to_the_source_the_flags_or_the_compiler_is_seen(self, nanfuzz, builds):
        builds()
        assert builds(flags="-DRESULT=8") == ("8", True)
        with (nanfuzz.folder / "bin/clang").open("a") as compiler:
            compiler.write("# another version\n")
        assert builds() == ("5", True)
        nanfuzz.write("k.c", "#define RESULT 9\n")
        assert builds() == ("9", True)

    def test_one_that_is_damaged_off_or_unusable_only_costs_time(self, nanfuzz, builds):
        builds()
        for entry in nanfuzz.folder.glob("compiled-cache/*/*"):
            entry.write_bytes(entry.read_bytes()[:-100])
        assert builds() == ("5", True)
        for place in ("", f"{nanfuzz.folder}/k.c"):
            assert builds(NANFUZZ_CACHE=place) == ("5", True)

    def test_a_cuda_header(self, nanfuzz):
        nanfuzz.write("k.cu", '#include "r.h"\n__global__ void k(float *v) { *v = R; }\n')
        run = ("k.cu@cpu", "--call=k<<<1, 1>>>(value)", "--op=max", "--rows=1")
        for result in ("11", "12"):  # only the device code changes
            nanfuzz.write("r.h", f"#define R {result}\n")
            found = nanfuzz.fuzz(*run, "--stop-on-first", "--out", result, status=1, cases=5)
            assert found["findings"][0]["got"] == result


def test_functions_that_are_written_for_nvrtc_need_no_annotation(nanfuzz, device):
    call = "--call=row_max<<<rows, own::threads()>>>(x, n, value)"
    given = (f"{DATA}/nvrtc/row_max.cuh@{device}", "--op=max", call, "--stop-on-first")
    (finding,) = nanfuzz.fuzz(*given, status=1)["findings"]
    assert (
        finding["where"]["file"].endswith("best.hpp") and "beats(next" in finding["where"]["text"]
    )
    assert "FAIL: nan-dropped" in nanfuzz.repro(finding).stdout
