"""Whatever targets and the machine do, a run goes on, and its folder stays whole."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from conftest import DATA, ROOT, kinds, of_kind

HOSTILE = f"{DATA}/hostile.c"


@pytest.mark.bulk
def test_each_misbehaviour_is_reported_under_its_own_kind(nanfuzz):
    def run(names, *options, cases):
        targets = [f"{HOSTILE}/{name}" for name in names.split()]
        return nanfuzz.fuzz(*targets, *options, "--rows=1:2", status=1, cases=cases)

    # Each failure of the first lot costs a process; the second lot needs many calls.
    dear = run("aborts exits overruns", "--length=7:107:20", cases=40)
    dear["findings"] += run("spins", "--length=7:107:20", "--timeout=0.3", cases=40)["findings"]

    dear["findings"] += run("segfaults", "--length=7:107:100", cases=400)["findings"]
    cheap = run("leaks wavers peeks right", "--length=1:8", cases=20000)
    found = {
        (f["target"].rsplit("/", 1)[1], f["kind"]) for f in dear["findings"] + cheap["findings"]
    }
    assert {pair for pair in found if pair[0] != "wavers"} == {
        ("segfaults", "crash"),
        ("segfaults", "wrong-value"),
        ("aborts", "crash"),
        ("exits", "crash"),
        ("spins", "hang"),
        ("leaks", "leak"),
        ("overruns", "write-outside"),
    }
    rate = next(f["rate"] for f in cheap["findings"] if f["target"].endswith("wavers"))
    assert rate["runs"] == 1000 * rate["failures"] and (dear["cases"], cheap["cases"]) == (
        120,
        80000,
    )


def test_a_leaks_repro_shows_it(nanfuzz):
    finding = of_kind(
        nanfuzz.fuzz(f"{HOSTILE}/leaks", "--max-bytes=64", status=1, cases=20000), "leak"
    )
    assert (finding["severity"], finding["shape"]) == ("hazard", [1, 1])
    assert "FAIL: leak" in nanfuzz.repro(finding).stdout
    nanfuzz("replay", f"{HOSTILE}/leaks", finding["case"], status=1)
    nanfuzz("replay", f"{HOSTILE}/right", finding["case"], status=0)


def test_a_read_that_changes_no_result_needs_sanitize(nanfuzz):
    run = (f"{HOSTILE}/peeks", "--length=6:8", "--rows=1")
    nanfuzz.fuzz(*run, status=0, cases=20)
    (finding,) = nanfuzz.fuzz(*run, "--sanitize", status=1, cases=20)["findings"]
    assert finding["shape"] == [1, 7] and "AddressSanitizer" in finding["got"]
    assert "heap-buffer-overflow" in nanfuzz.repro(finding).stderr
    clean = (f"{DATA}/tail.cu:row_max@cpu", "--op=maxloc", "--cflags=-DFIXED=1", "--max-bytes=16K")
    nanfuzz.fuzz(*clean, "--sanitize", status=0, cases=100)
    assert "needs C" in nanfuzz.fuzz("builtin@cpu", "--sanitize", status=3)["error"]


def test_a_run_resumes_and_notices_a_fix(nanfuzz):
    shutil.copy(DATA / "tail.cu", nanfuzz.folder)
    run = ("fuzz", "tail.cu:row_max@cpu", "--op=maxloc")
    (first,) = nanfuzz(*run, "--stop-on-first", "--seed=1", "--cases=20000", status=1)["findings"]
    result = nanfuzz(*run, "--cases=500", status=1)
    assert result["findings"][0]["id"] == first["id"] and result["findings"][0]["minimized"]
    assert result["targets"][0]["imported"] > 0
    assert (
        nanfuzz(*run, "--cases=30", "--cflags=-DFIXED=1", status=0)["stale"][0]["id"] == first["id"]
    )
    assert "No longer failing" in (nanfuzz.folder / "nanfuzz-out/report.html").read_text()
    assert nanfuzz("accept", "nanfuzz-out", status=0)["added"] == []


def test_the_queue_does_not_grow_with_each_run(nanfuzz):
    sizes = []
    for _ in range(6):
        nanfuzz(
            "fuzz",
            f"{DATA}/rows.c:right",
            "--op=maxloc",
            "--cases=1500",
            "--max-bytes=4K",
            status=0,
        )
        sizes.append(len(list(nanfuzz.folder.glob("nanfuzz-out/queue/*/*"))))
    assert 1 < max(sizes) <= 2 * sizes[0] + 4


@pytest.mark.bulk
def test_a_worker_gives_back_what_only_a_largest_case_needs(nanfuzz):
    source = f"""#include "{DATA}/rows.c"
        #include <stdio.h>
        ROWS(watched) {{
          long size = 0, resident = 0;
          FILE *in = fopen("/proc/self/statm", "r");
          if (fscanf(in, "%ld %ld", &size, &resident) != 2)
            abort();
          fclose(in);
          if (n == 1 && resident * sysconf(_SC_PAGESIZE) > 340 << 20) // two copies of 128 MiB stay
            abort();
          right(x, rows, n, value, index);
        }}"""
    case = {"op": "maxloc", "dtype": "f32", "axes": [1], "fill": 0}
    for name, n in (("1", 60_000_000), ("2", 1), ("3", 60_000_000)):
        nanfuzz.write(f"cases/{name}.json", {**case, "shape": [1, n], "set": {str(n - 1): 1}})
    target = nanfuzz.write("watched.c", f"#include <unistd.h>\n{source}")
    assert nanfuzz("replay", f"{target}:watched", "cases", status=0)["slices"] == 3


@pytest.mark.long
def test_kills(nanfuzz):
    command = [sys.executable, ROOT / "ci/kill_test.py", "--nanfuzz", nanfuzz.program, "--kills=15"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_worker_that_is_killed_is_not_the_targets_fault(nanfuzz):
    source = (DATA / "hostile.c").read_text().replace("abort();", "raise(SIGKILL);")
    result = nanfuzz.fuzz(
        f"{nanfuzz.write('killed.c', source)}/aborts",
        "--length=6:8",
        "--rows=1",
        status=0,
        cases=30,
    )
    assert list(result["targets"][0]["skips"]) == ["the worker was killed, or ended between calls"]


def test_an_engine_that_is_always_killed_ends_the_run(nanfuzz):
    (nanfuzz.folder / nanfuzz.write("bin/afl-fuzz", "#!/bin/sh\nkill -9 $$\n")).chmod(0o755)
    path = {"PATH": f"{nanfuzz.folder}/bin:{os.environ['PATH']}"}
    result = nanfuzz("fuzz", f"{HOSTILE}/right", "--engine=afl", "--jobs=1", status=3, env=path)
    assert "killed 20 times" in result["error"]


def test_a_full_disk_is_an_error_that_harms_nothing(nanfuzz):
    (nanfuzz.folder / "disk").mkdir()
    script = f"""
        mount -t tmpfs -o size=1m tmpfs disk || exit 77
        run() {{ "{nanfuzz.program}" fuzz "$1" --cases 100 --seed 1 --out disk/out --json; }}
        run faults/torch-nan@cpu > /dev/null; cp -r disk/out before
        cat /dev/zero > disk/filler; run faults/clang-min@cpu; status=$?
        cp -r disk/out after; exit $status"""
    done = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script], cwd=nanfuzz.folder, capture_output=True, text=True
    )
    if not (nanfuzz.folder / "before").exists():
        pytest.skip(f"no small file system can be mounted here: {done.stderr}")
    assert done.returncode == 2 and "No space left" in json.loads(done.stdout)["error"]

    def files(name):
        folder = nanfuzz.folder / name
        return {
            path.relative_to(folder): path.read_bytes()
            for path in folder.rglob("*")
            if path.is_file()
        }

    assert files("before") == files("after")


def test_a_read_only_folder_is_refused_at_once(nanfuzz):
    result = nanfuzz("fuzz", "builtin@cpu", "--out", "/proc/sys", "--time=1h", status=2)
    assert "/proc/sys" in result["error"] and result["slices"] == 0


UNRULY = ("--op=max", "--contract=cxx", "--length=2", "--rows=1", "--device=cuda")


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("function", "options", "kind", "text"),
    [
        ("pair<wild>", ("--jobs=2",), "crash", "illegal memory access"),
        ("pair<slow>", ("--timeout=0.5", "--stop-on-first"), "hang", "no return"),
        ("pair<overrun>", (), "write-outside", "output"),
        ("pair<change>", (), "input-changed", "input"),
        ("pair<peek>", ("--sanitize", "--stop-on-first"), "crash", "Invalid __global__ read"),
    ],
)
def test_misbehaviour_on_a_gpu(nanfuzz, function, options, kind, text):
    cases = 200 if function == "pair<wild>" else 5000  # few cases start with a 2
    result = nanfuzz.fuzz(f"{DATA}/unruly.cu:{function}", *UNRULY, *options, status=1, cases=cases)
    assert kinds(result) == {kind} and text in result["findings"][0]["got"]
    assert result["cases"] == cases or "--stop-on-first" in options
    assert nanfuzz.repro(result["findings"][0]).returncode != 0


@pytest.mark.gpu
def test_a_leak_on_a_gpu(nanfuzz):
    case = nanfuzz.write(
        "case.json",
        {"op": "max", "dtype": "f32", "shape": [1, 2], "axes": [1], "fill": 0, "repeat": 5000},
    )
    result = nanfuzz("replay", f"{DATA}/unruly.cu:leaks", case, *UNRULY, status=1)
    assert kinds(result) == {"leak"}


@pytest.mark.gpu
def test_each_gpu_in_a_list_has_a_worker(nanfuzz):
    result = nanfuzz.fuzz("faults/torch-nan", "--device=cuda:0,0", "--jobs=3", status=1, cases=300)
    assert result["cases"] == 300


def test_a_fault_of_the_first_call_is_replayed_in_a_fresh_worker(nanfuzz):
    source = (DATA / "hostile.c").read_text().replace("++calls % 1000 == 0", "++calls == 1")
    target = f"{nanfuzz.write('first.c', source)}/wavers"
    (finding,) = nanfuzz.fuzz(target, "--max-bytes=64", status=1, cases=5)["findings"]
    warm = nanfuzz.write(
        "warm.json", {**nanfuzz.case(finding), "fresh": False, "op": "max", "values": [0.375]}
    )
    nanfuzz("replay", target, warm, finding["case"], status=1)
