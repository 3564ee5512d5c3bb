"""What is tested is what the project builds, as it is now."""

import json
import subprocess

import pytest
from conftest import kinds

ROW_MAX = """#include <math.h>
#include <stdint.h>
void row_max(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
  for (int64_t row = 0; row < rows; row++, x += n) {
    float best = -INFINITY;
    PRAGMA
    for (int64_t i = 0; i < n; i++)
      best = isnan(x[i]) || x[i] > best ? x[i] : best;
    value[row] = best;
  }
}
"""
RUN = ("--op=max", "--max-bytes=1K", "--stop-on-first")


def record(nanfuzz, file, *commands):
    entries = [{"directory": ".", "file": file, "command": f"{c} -c {file}"} for c in commands]
    nanfuzz.write("compile_commands.json", json.dumps(entries))


def test_every_flag_that_can_matter_is_kept(nanfuzz):
    pragma = (  # fmaxf drops a NaN in whichever order the threads end
        '_Pragma("omp declare reduction(top : float : omp_out = fmaxf(omp_out, omp_in)) '
        'initializer(omp_priv = omp_orig)") '
        '_Pragma("omp parallel for reduction(top : best) num_threads(2)")'
    )
    nanfuzz.write("k.c", ROW_MAX.replace("PRAGMA", pragma))
    record(nanfuzz, "k.c", "ccache gcc -O2 -Wall -Wextra -Werror -MD -MF k.d -fopenmp -o k.o")
    (finding,) = nanfuzz.fuzz("k.c:row_max", *RUN, "--rows=1", status=1, cases=300)["findings"]
    assert finding["kind"] == "nan-dropped" and nanfuzz.repro(finding).returncode == 1
    assert not (nanfuzz.folder / "k.d").exists()


def test_each_entry_of_a_file_is_tested(nanfuzz):
    nanfuzz.write("k.c", ROW_MAX.replace("PRAGMA", ""))
    record(nanfuzz, "k.c", "gcc -o a.o", "gcc -g -fPIC -o b.o", "gcc -O2 -ffast-math -o c.o")
    result = nanfuzz.fuzz("k.c:row_max", *RUN, status=1, cases=100)
    assert [t["device"] for t in result["targets"]] == ["CPU (entry 1)", "CPU (entry 3)"]
    assert {f["device"] for f in result["findings"]} == {"CPU (entry 3)"}


def test_the_projects_own_compiler_is_used(nanfuzz):
    nanfuzz.write("k.cpp", "#ifdef __clang__\n#error\n#endif\n" + ROW_MAX.replace("PRAGMA", ""))
    nanfuzz.write("all.h", "#include <cstdint>\n")
    subprocess.run(["g++", "-x", "c++-header", "all.h"], cwd=nanfuzz.folder, check=True)
    record(nanfuzz, "k.cpp", "/moved/g++ -Winvalid-pch -include all.h")
    nanfuzz.fuzz("k.cpp:row_max", *RUN, status=0, cases=20)
    record(nanfuzz, "k.cpp", "no-such-compiler")
    assert "no-such-compiler" in nanfuzz.fuzz("k.cpp:row_max", *RUN, status=3)["error"]


@pytest.mark.bulk
def test_each_architecture_is_tested_and_its_line_found(nanfuzz):
    source = """#if __CUDA_ARCH__ >= 800
#define IS_NEW 1
#else
#define IS_NEW 0
#endif
__global__ void k(const float *x, int n, float *value) {
  float best = *x;
  for (int i = 1; i < n; i++)
    best = best > x[i] || (IS_NEW && best != best) ? best : x[i];
  *value = best;
}
"""
    file = nanfuzz.write("café/k.cpp", source)
    architectures = (
        "-gencode arch=compute_80,code=sm_80 --generate-code=arch=compute_75,code=[sm_75]"
    )
    record(nanfuzz, file, f"nvcc {architectures} -Xcompiler=-Wall,-Werror -x cu")
    call = ("--call=k<<<1, 1>>>(x, n, value)", "--rows=1", "--device=cpu", "--sarif=k.sarif")
    (finding,) = nanfuzz.fuzz(file, *call, *RUN, status=1, cases=100)["findings"]
    assert finding["device"] == "CPU runner (sm_75)"
    assert finding["where"]["file"] == file and "best != best" in finding["where"]["text"]
    assert '"caf%C3%A9/k.cpp"' in (nanfuzz.folder / "k.sarif").read_text()


BETTER = "int better(float a, float b) { return b == b && !(a <= b); }\n"
WORSE = "int better(float a, float b) { return a > b; }\n"
ARGMAX = """#include <stdint.h>
void f(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
  for (int64_t row = 0; row < rows; row++, x += n)
    for (int64_t i = index[row] = 0; i < n; i++)
      index[row] = better(x[i], x[index[row]]) ? i : index[row];
}
"""


def argmax(nanfuzz, *options, status, env=None):
    run = ("fuzz", "k.c:f", "--op=argmax", "--cases=200", "--seed=1", *RUN[1:], *options)
    return nanfuzz(*run, status=status, env=env)


def test_a_library_that_the_linker_found_by_itself_may_change(nanfuzz):
    nanfuzz.write("k.c", "int better(float, float);\n" + ARGMAX)
    for text, status in ((BETTER, 0), (WORSE, 1)):
        nanfuzz.write("l.c", text)
        subprocess.run(
            "cc -fPIC -c l.c && ar rcs libl.a l.o", shell=True, cwd=nanfuzz.folder, check=True
        )
        argmax(nanfuzz, "--ldflags=-ll", status=status, env={"LIBRARY_PATH": str(nanfuzz.folder)})


def test_a_header_that_was_missing_may_appear(nanfuzz):
    nanfuzz.write(
        "k.c", f'#if __has_include("t.h")\n#include "t.h"\n#else\n{BETTER}#endif\n{ARGMAX}'
    )
    cache = {"NANFUZZ_CACHE": str(nanfuzz.folder / "cache")}
    argmax(nanfuzz, status=0, env=cache)
    (entry,) = nanfuzz.folder.glob("cache/*/*")
    built = entry.stat().st_ino
    argmax(nanfuzz, status=0, env=cache)
    assert entry.stat().st_ino == built
    nanfuzz.write("t.h", WORSE)
    assert "nan-dropped" in kinds(argmax(nanfuzz, status=1, env=cache))


def test_a_sweep_starts_again_when_a_file_that_it_read_changes(nanfuzz):
    def sweep(status):
        run = ("entry.py:row_max", "--op=max", "--level=exhaustive", "--length=:32")
        return nanfuzz("conform", *run, "--filter=every-winner", status=status)

    nanfuzz.write("entry.py", "from inner import row_max")
    text = "def row_max(x, axis): return (x.take([0], axis) if x.shape[axis] {} else x).max(axis)"
    nanfuzz.write("inner.py", text.format("== 30"))
    assert sweep(1)["slices"] > 10 * sweep(1)["slices"]
    nanfuzz.write("inner.py", text.format("< 30"))
    sweep(1)


def test_many_targets_need_few_descriptors(nanfuzz):
    nanfuzz.write("k.c", ROW_MAX.replace("PRAGMA", ""))
    targets = "".join(f"  t{i}: {{file: k.c, function: row_max, op: max}}\n" for i in range(16))
    nanfuzz.write("nanfuzz.yaml", f"format: 1\nmax-bytes: 1K\ntargets:\n{targets}")
    limited = ["bash", "-c", 'ulimit -n 40 && exec "$0" fuzz --cases=5 --seed=1', nanfuzz.program]
    done = subprocess.run(limited, cwd=nanfuzz.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
