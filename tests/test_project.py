"""nanfuzz.yaml, compile_commands.json and `init`."""

import json

import pytest
from conftest import DATA

SOURCE = """
#include "sign.h"
static float best(const float *x, long n) {
  float v = x[0];
  for (long i = 1; i < n; i++) v = SIGN * v < SIGN * x[i] ? x[i] : v;
  return v;
}
void each(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
  for (int64_t r = 0; r < rows; r++) value[r] = best(x + r * n, n);
}
"""
PROJECT = """\
format: 1
known: corpus/known.json
contract: cxx
max-bytes: 4K
cflags: -I include
targets:
  lib/max:
    file: src/best.c
    op: max
    length: [3, 8]
    rows: 1
    cflags: -DSIGN=1
    call: |
      if (n != 3 && n != 8) __builtin_trap();
      *value = n ? best(x, n) : 0;
  lib/min: {file: src/best.c, function: each, op: min, cflags: [-DSIGN=-1]}
"""
KERNELS = """
// __global__ void in_a_comment() {}
#define NOT_ONE __global__ void in_a_macro() {}
__global__ void declared(float *);
namespace ops {
template <class T, int BLOCK>
__global__ void __launch_bounds__(BLOCK) row_max(const T *__restrict__ x, T *out, int n) {
  if (threadIdx.x == 0) out[blockIdx.x] = x[blockIdx.x * n];
}
}
static __global__ void argmin(const float *input, int32_t *indices, float scale) {}
"""


@pytest.fixture
def project(nanfuzz):
    nanfuzz.write("src/best.c", SOURCE)
    nanfuzz.write("include/sign.h", "#include <stdint.h>\n")
    nanfuzz.write("nanfuzz.yaml", PROJECT)
    return nanfuzz


def names(result):
    return [target["name"] for target in result["targets"]]


def test_plain_commands_test_every_target(project):
    for result in (
        project.fuzz(status=0, cases=200),
        project("conform", "--level=quick", status=0),
    ):
        assert names(result) == ["lib/max", "lib/min"]
        assert all(target["judged"] for target in result["targets"])
    assert names(project("targets", "lib", status=0)) == ["lib/max", "lib/min"]


def test_names_and_options_choose_among_them(project):
    assert names(project.fuzz("lib/min", status=0, cases=5)) == ["lib/min"]
    assert names(project.fuzz("lib", "--op=max", status=0, cases=5)) == ["lib/max"]
    assert project.fuzz("lib/max", "--length=1:5", status=0)["targets"][0]["covered"]["length"] == 3
    assert "leave none" in project.fuzz("--dtype=f64", status=3)["error"]


def test_what_is_accepted_is_known_with_no_option(project):
    project.write("nanfuzz.yaml", PROJECT.replace("cxx", "numpy"))
    findings = project.fuzz(status=1, cases=300)["findings"]
    assert {f["target"] for f in findings} == {"lib/max", "lib/min"}
    assert project.repro(findings[0]).returncode == 1
    project("accept", "nanfuzz-out", status=0)
    again = project.fuzz(status=0, cases=300)["findings"]
    assert {(f["target"], f["known"]) for f in again} == {("lib/max", True), ("lib/min", True)}
    assert project("replay", "lib/min", "corpus/lib/min", status=0)["findings"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("max-bytes", "Max_Bytes").rstrip().encode(),
    ],
)
def test_as_editors_save_it(project, saved):
    project.write("nanfuzz.yaml", saved(PROJECT))
    assert names(project.fuzz(status=0, cases=5)) == ["lib/max", "lib/min"]


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [
        ("format: 1", "format: 2", "newer"),
        ("    op: max", "    opp: max", "line 9"),
        ("    op: max", "    op: TODO", "TODO"),
        ("    op: max", "    op: max\n    op: min", "twice"),
        ("    op: max", "\top: max", "spaces"),
        ("[3, 8]", "[" * 9999, "nested deeper"),
        ("[3, 8]", "three", 'line 10: "length"'),
        ("    file: src/best.c\n", "", 'no "file"'),
        ("best(x, n)", "bestt(x, n)", "nanfuzz.yaml:15:"),
        ("lib/min:", "lib/../min:", "name"),
        (PROJECT, "", "empty"),
        (PROJECT, "#" * (2**20 + 1), "nanfuzz.yaml"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_project_file(project, old, new, text):
    project.write("nanfuzz.yaml", PROJECT.replace(old, new))
    assert text in project.fuzz(status=2)["error"]


def test_with_no_project_file_a_target_is_needed(nanfuzz):
    assert "nanfuzz init" in nanfuzz.fuzz(status=2)["error"]


@pytest.mark.parametrize("form", ["command", "arguments", "response file"])
def test_flags_come_from_compile_commands(project, form):
    flags = ["-I", "../include", "-DSIGN=(1)", "-Werror", "-Wall", "-MD", "-MF", "x.d", "-o", "x.o"]
    project.write("build/flags.rsp", " ".join(f'"{flag}"' for flag in flags))
    words = ["/no/cc", *(["@flags.rsp"] if form == "response file" else flags), "-c", "best.c"]
    entry = {"arguments": words} if form == "arguments" else {"command": " ".join(words)}
    place = {"directory": str(project.folder / "build")}
    other = place | {"file": "../src/other.c", "command": "cc -DSIGN=-1"}
    database = [other, place | entry | {"file": "../src/best.c"}]
    project.write("build/compile_commands.json", json.dumps(database))
    project.write("nanfuzz.yaml", "targets:\n a: {file: src/best.c, function: each, op: max}")
    small = ("--contract=cxx", "--max-bytes=1K")
    project.fuzz(*small, status=0, cases=50)
    call = ("src/best.c", "--op=max", "--rows=1", "--call=*value = best(x, n)", *small)
    project.fuzz(*call, status=0, cases=50)
    project.fuzz(*call, "--cflags=-USIGN -DSIGN=-1", "--stop-on-first", status=1, cases=50)
    project.write("build/compile_commands.json", "[{")
    assert "compile_commands.json" in project.fuzz(status=2)["error"]


def test_init_lists_kernels_and_writes_calls_to_complete(nanfuzz):
    listed = nanfuzz("init", nanfuzz.write("my k.cu", KERNELS), status=0)["kernels"]
    assert [(k["name"], k["line"]) for k in listed] == [("ops::row_max", 7), ("argmin", 11)]
    assert listed[1]["signature"].endswith("(const float *input, int32_t *indices, float scale)")
    text = (nanfuzz.folder / "nanfuzz.yaml").read_text()
    assert "(x, index, TODO /* scale */)" in text and "index-type: i32" in text
    assert "TODO" in nanfuzz.fuzz("row_max", status=2)["error"]
    for todo, filled in [("BLOCK", "32"), ("blocks", "rows"), ("threads", "32")]:
        text = text.replace(f"TODO /* {todo} */", filled)
    nanfuzz.write("nanfuzz.yaml", text)
    nanfuzz.fuzz("row_max@cpu", "--length=1", "--rows=1:9", status=0, cases=20)


def test_init_takes_several_files_or_none_of_them(project):
    files = [project.write(name, KERNELS) for name in ("a.cu", "b.cu")]
    project("init", *files, "missing.cu", status=2)
    assert (project.folder / "nanfuzz.yaml").read_text() == PROJECT
    listed = project("init", *files, "src/best.c", status=0)["kernels"]
    assert [(k["file"], k["added_as"]) for k in listed[1::2]] == [
        ("a.cu", "argmin"),
        ("b.cu", "argmin-2"),
    ]


def test_init_keeps_what_is_there(project):
    project("init", project.write("k.cu", KERNELS), status=0)
    text = (project.folder / "nanfuzz.yaml").read_text()
    assert text.startswith(PROJECT) and "argmin:" in text
    assert [k["added_as"] for k in project("init", "k.cu", status=0)["kernels"]] == [None, None]
    assert "no __global__" in project("init", "src/best.c", status=2)["error"]
    assert (project.folder / "nanfuzz.yaml").read_text() == text
    project.write("nanfuzz.yaml", PROJECT + "timeout: 5s\n")
    assert "by hand" in project("init", "k.cu", status=2)["error"]
    assert (project.folder / "nanfuzz.yaml").read_text() == PROJECT + "timeout: 5s\n"


def test_a_kept_case_is_red_until_its_fault_is_mended(nanfuzz):
    def project(function):
        rows = f"file: {DATA}/rows.c, op: maxloc, function: {function}"
        other = f"file: {DATA}/softmaxes.c, op: softmax, function: online"
        nanfuzz.write("nanfuzz.yaml", f"format: 1\ntargets: {{a: {{{rows}}}, b: {{{other}}}}}\n")

    project("two_faults")
    nanfuzz.fuzz("a", "--stop-on-first", status=1)
    added = nanfuzz("accept", "nanfuzz-out", "--cases-only", status=0)["added"]
    assert added and not (nanfuzz.folder / "corpus/known.json").exists()
    assert nanfuzz("accept", "nanfuzz-out", "--cases-only", status=0)["added"] == []
    nanfuzz("replay", "corpus", status=1)
    project("right")
    assert nanfuzz("replay", "corpus", status=0)["slices"] == len(added)


def test_a_case_or_a_dtype_that_no_target_takes_is_not_passed_over(nanfuzz):
    nanfuzz.write("f.c", "void f(const float *x, float *y) { *y = *x; }")
    signature = "x: f32[{}] -> y: f32".format
    target = f"{{file: f.c, function: f, reference: 'f.c:f', signature: '{signature('n')}'}}"
    nanfuzz.write("nanfuzz.yaml", f"format: 1\ntargets:\n  f: {target}\n")
    for size, status in (("n", 0), ("m", 3)):
        arguments = [{"name": size, "value": 2}, {"name": "x", "fill": 1}]
        case = {"format": 2, "op": "kernel", "dtype": "f32", "arguments": arguments}
        nanfuzz.write(f"corpus/{size}.json", case | {"signature": signature(size)})
        result = nanfuzz("replay", "corpus", status=status)
    assert "no target takes corpus/m.json" in result["error"] and result["slices"] == 1
    nanfuzz.write("ref.c", "void f(const float *x, float *y) { *y = 2; }")
    assert nanfuzz("replay", "corpus", "--reference=ref.c:f", status=1)["findings"]
    assert nanfuzz("replay", "corpus/m.json", "--signature", signature("m"), status=0)["slices"]
    assert "no target takes f16" in nanfuzz("fuzz", "--dtype=f32,f16", status=3)["error"]
