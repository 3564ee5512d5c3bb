"""The line of a finding, the winner's path, comparisons seen, and SARIF."""

import json
import shutil
import subprocess

import pytest
from conftest import DATA, ROOT

SOURCE = (DATA / "stories.cu").read_text()
CALL = ("--call=run(x, n, is_max, value, index)", "--op=max,min,maxloc")
TARGET = f"{DATA}/stories.cu@cpu"


def line_of(name, source=SOURCE):
    (number,) = [i + 1 for i, line in enumerate(source.splitlines()) if line.endswith(f"// {name}")]
    return number


def case(nanfuzz, op, values, rows=1):
    content = {"op": op, "dtype": "f32", "shape": [rows, len(values) // rows], "axes": [1]}
    return nanfuzz.write("case.json", content | {"values": values})


def explain(nanfuzz, which, op, values, *options, rows=1, target=TARGET):
    run = (target, case(nanfuzz, op, values, rows), *CALL, *options)
    return nanfuzz("explain", *run, status=1, env={"WHICH": which})


def planted(length, at, value):
    return [value if i == at else 0 for i in range(length)]


@pytest.mark.parametrize(
    ("which", "op", "values", "sentence", "fix"),
    [
        ("fmax", "max", ["nan", 0], "between nan (element 0) and 0 (element 1), and kept", "fmaxf"),
        (
            "floor",
            "maxloc",
            ["-inf"],
            "-inf (element 0) with the constant -3.4028235e+38",
            "initial value",
        ),
        ("tie", "maxloc", [0, 2, 2], "between 2 (element 1) and 2 (element 2)", "first of equal"),
        ("tail", "maxloc", planted(7, 5, 1), "nothing read elements 4 to 6", None),
        ("part", "maxloc", planted(99, 98, 1), "not the one that thread 96 had stored", None),
        ("warps", "maxloc", planted(40, 37, "nan"), "nan (element 37) and 0 (element 0)", "NaN"),
        ("index", "maxloc", planted(300, 260, 1), "index, 260, into 4", None),
        ("packed", "max", [1, 2, 3, "nan"], "nan (element 3) and 2 (element 1)", "fmaxf"),
        ("bits", "max", [-2, -1], "between -1 (element 1) and -2 (element 0)", "atomicCAS"),
        ("outside", "maxloc", [0, 0], "outside the slice, +2 elements", None),
        ("arithmetic", "max", ["inf", "inf"], "made a NaN, by `sub` of inf and inf", None),
    ],
)
def test_each_story_has_its_line(nanfuzz, which, op, values, sentence, fix):
    (finding,) = explain(nanfuzz, which, op, values)["findings"]
    where = finding["where"]
    assert (where["file"], where["line"]) == (str(DATA / "stories.cu"), line_of(which))
    assert where["text"] == SOURCE.splitlines()[where["line"] - 1].strip()
    assert sentence in where["what"] and (fix in where["fix"] if fix else not where["fix"])


def test_the_toolkits_lines_are_told_from_the_users_behind_a_wrapper_of_nvcc(nanfuzz, monkeypatch):
    real = shutil.which("nvcc") or next(ROOT.glob(".tools/cuda/nvidia/cu*/bin/nvcc"))
    wrapper = nanfuzz.folder / nanfuzz.write("bin/nvcc", f'#!/bin/sh\nexec "{real}" "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("NANFUZZ_NVCC", str(wrapper))
    (finding,) = explain(nanfuzz, "bits", "max", [-2, -1])["findings"]
    assert finding["where"]["line"] == line_of("bits")


@pytest.mark.parametrize(
    ("which", "kind", "sentence"),
    [
        ("store", "unwritten-output", "wrote value[0] here, but nothing wrote value[1]"),
        ("stray", "write-outside", "wrote 4 bytes at byte -4 of `value`, which has 8"),
        ("crash", "crash", "illegal memory access: a write outside"),
    ],
)
def test_a_store_that_is_missing_or_astray(nanfuzz, which, kind, sentence):
    findings = explain(nanfuzz, which, "max", [1, 2], rows=2)["findings"]
    (where,) = [f["where"] for f in findings if f["kind"] == kind]
    assert where["line"] == line_of("store") and sentence in where["what"]


def test_callers_and_the_path(nanfuzz):
    (finding,) = explain(nanfuzz, "fmax", "max", ["nan", 0])["findings"]
    assert [caller["line"] for caller in finding["where"]["callers"]] == [line_of("fmax's caller")]
    (path,) = explain(nanfuzz, "warps", "maxloc", planted(40, 37, "nan"))["paths"].values()
    threads = [step["thread"] for step in path]
    assert sorted(set(threads), key=threads.index) == [37, 33, 32, 0]
    assert list(dict.fromkeys(step["part"] for step in path)) == ["winner", "fault", "result"]


def test_with_no_line_it_says_why(nanfuzz):
    nanfuzz.write("k.c", "")
    run = ("k.c", case(nanfuzz, "max", ["nan", 0]), "--call=*value = 0")
    assert nanfuzz("explain", *run, status=1)["findings"][0]["where"] is None
    assert "has no line: lines are found in CUDA" in nanfuzz.text("explain", *run).stdout


def test_two_lines_are_two_findings_and_stay_known_when_they_move(nanfuzz):
    nanfuzz.write("mine.cu", SOURCE)
    env = {"WHICH": "fmax"}
    call = ("--call=run(x, n, is_max, value, (int64_t *)scratch)", "--op=max,min", "--rows=1")
    run = ("fuzz", "mine.cu@cpu", *call, "--length=1:40", "--cases=300")
    result = nanfuzz(*run, "--seed=1", status=1, env=env)
    lines = sorted(f["where"]["line"] for f in result["findings"])
    assert lines == [line_of("fmax"), line_of("fmin")]

    seen = {c["line"]: set(c["seen"]) for c in result["targets"][0]["comparisons"]}
    assert seen[line_of("fmax")] == {"less", "equal", "greater", "unordered"}
    assert seen[line_of("floor")] == set()
    assert "never ran" in (nanfuzz.folder / "nanfuzz-out/report.html").read_text()

    nanfuzz("accept", "nanfuzz-out", status=0)
    nanfuzz.write("mine.cu", "\n" * 9 + SOURCE)
    again = nanfuzz(*run, "--seed=2", "--known=corpus/known.json", "--out=2", status=0, env=env)
    assert {f["where"]["line"] - 9 for f in again["findings"]} == set(lines)


def test_the_line_is_in_every_output(nanfuzz):
    values = planted(40, 37, "nan")
    result = explain(nanfuzz, "warps", "maxloc", values, "--junit=j.xml", "--sarif=s.sarif")
    place = f"stories.cu:{line_of('warps')}"
    report = (nanfuzz.folder / result["findings"][0]["case"]).with_name("report.md").read_text()
    assert place in report and "got it from thread 32, through shared memory" in report
    assert place in (nanfuzz.folder / "j.xml").read_text()

    log = json.loads((nanfuzz.folder / "s.sarif").read_text())
    (found,) = log["runs"][0]["results"]
    assert log["version"] == "2.1.0" and (found["ruleId"], found["level"]) == (
        "nan-dropped",
        "error",
    )
    assert found["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": (DATA / "stories.cu").as_uri()},
        "region": {"startLine": line_of("warps")},
    }
    assert r"shape \[1, 40\]" in found["message"]["text"]


def test_the_page_draws_the_path(nanfuzz):
    if not shutil.which("chromium"):
        pytest.skip("there is no chromium")
    explain(nanfuzz, "warps", "maxloc", planted(40, 37, "nan"))
    page = nanfuzz.folder / nanfuzz("report", "nanfuzz-out", status=0)["page"]
    command = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking"]
    command += [f"--user-data-dir={nanfuzz.folder}/profile", "--dump-dom", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert dom.count('<circle class="fault"') == 1 and dom.count('<rect class="warp"') == 2
    assert "second.value &gt; best.value" in dom


@pytest.mark.gpu
def test_a_finding_on_a_gpu_gets_its_line_from_the_runner(nanfuzz):
    target = f"{DATA}/stories.cu@cuda"
    (finding,) = explain(nanfuzz, "floor", "maxloc", ["-inf"], target=target)["findings"]
    assert finding["device"] != "CPU runner" and finding["where"]["line"] == line_of("floor")


@pytest.mark.long
def test_a_line_in_cub(nanfuzz):
    run = ("cub/segmented/argmax@cpu", case(nanfuzz, "maxloc", ["-inf"]))
    where = nanfuzz("explain", *run, status=1)["findings"][0]["where"]
    assert "/cub/" in where["file"] and "-inf (element 0)" in where["what"]
    assert "the constant -3.4028235e+38" in where["what"]
