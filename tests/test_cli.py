"""Options, exit statuses, JSON, the terminal, signals and installation."""

import contextlib
import json
import os
import pty
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import DATA, Nanfuzz

# For each command, the operands of a run that needs no GPU, and its exit status.
RIGHT = (f"{DATA}/rows.c:right", "--op=max")
COMMANDS = {
    "fuzz": ((*RIGHT, "--cases=5"), 0),
    "conform": ((*RIGHT, "--level=quick", "--filter=specials"), 0),
    "prove": (("fixed/torch-nan", "--length=2"), 0),
    "replay": ((*RIGHT, "case.json"), 0),
    "minimize": (("faults/torch-nan@cpu", "case.json"), 1),
    "explain": (("faults/torch-nan@cpu", "case.json"), 1),
    "diff": (("faults/torch-nan@cpu", "fixed/torch-nan@cpu", "case.json"), 1),
    "probe": (RIGHT, 0),
    "report": ((DATA / "release-1/campaign", "--out=page.html"), 0),
    "accept": ((DATA / "release-1/campaign",), 0),
    "bench": (RIGHT, 3),
    "targets": (("fixed/torch-nan",), 0),
    "init": ((DATA / "planted.cu",), 0),
    "ops": ((), 0),
    "completion": (("bash",), 0),
}
CASE = {"op": "max", "dtype": "f32", "shape": [1, 2], "axes": [1], "values": ["nan", 0]}


@pytest.mark.parametrize(
    ("args", "text"),
    [
        (["fuzz"], "usage: nanfuzz fuzz TARGET"),
        (["fizz"], 'no command "fizz"'),
        (["fuzz", "builtin", "--tim", "3"], "no option --tim"),
        (["replay", "builtin", "x", "--seed", "3"], "replay has no option --seed"),
        (["fuzz", "builtin", "--time", "soon"], '--time: "soon" is not a duration'),
        (["fuzz", "builtin", "--time", "0"], "not a duration"),
        (["fuzz", "builtin", "--op", "median"], '"median" is not one of: max'),
        (["fuzz", "builtin", "--length", "9:3"], "MIN is above MAX"),
        (["fuzz", "builtin", "--length", "9999", "--max-bytes", "1K"], "more than --max-bytes"),
        (["fuzz", "builtin", "--contract", "nump"], "numpy-nan"),
        (["fuzz", "builtin@gpu"], '"gpu" is not cpu, cuda, cuda:N, opencl or'),
        (["fuzz", "built"], "no such file or bundled target"),
        (["fuzz", "builtin/ski"], "no such target"),
        (["fuzz", "absent.cu:f", "--op", "max"], "no such file"),
        (["fuzz", f"{DATA}/rows.c:right"], "needs a --signature, or one --op"),
        (["fuzz", f"{DATA}/rows.c"], "FILE:FUNCTION"),
        (["fuzz", f"{DATA}/rows.c:f();g", "--op", "max"], "not a function's name"),
        (["fuzz", "builtin", "--out", "/dev/null/out"], "cannot make the folder"),
        (["fuzz", "builtin", "--known", "absent.json"], "absent.json: No such file"),
        (["fuzz", "cublas@cpu", "built"], "no such file"),  # 2 comes before 3
    ],
)
def test_bad_usage_exits_2_with_the_cause(nanfuzz, args, text):
    result = nanfuzz(*args, status=2)
    assert text in result["error"] and result["findings"] == [] and result["slices"] == 0


def test_a_finding_comes_before_a_target_that_cannot_be_tested(nanfuzz):
    result = nanfuzz.fuzz("cudnn@cpu", "faults/torch-nan", status=1, cases=200)
    assert "could not test cudnn" in result["error"]


def test_every_command_is_tested_here(nanfuzz):
    listed = re.findall(r"^  nanfuzz (\w+)", nanfuzz.text("--help").stdout, re.MULTILINE)
    assert sorted(listed) == sorted(COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_runs_has_help_and_refuses_what_it_lacks(nanfuzz, command):
    nanfuzz.write("case.json", CASE)
    operands, status = COMMANDS[command]
    done = nanfuzz.text(command, *operands)
    assert done.returncode == status and (done.stdout or status == 3), done.stderr
    if command != "completion":
        assert (nanfuzz(command, *operands, status=status)["error"] is None) == (status < 2)
    done = nanfuzz.text(command, "--help")
    assert done.returncode == 0 and done.stdout.startswith(f"nanfuzz {command} ")
    assert ("--seed" in done.stdout) == (command in ("fuzz", "diff"))
    done = nanfuzz.text(command, *operands, "--runner=ptx")
    assert done.returncode == 2 and f"{command} has no option --runner" in done.stderr


@pytest.mark.bulk
def test_a_bundled_module_is_compiled_once_when_it_is_named(nanfuzz):
    home = nanfuzz.folder / "copy"
    left_out = shutil.ignore_patterns("*.cpu.so", "*.a")
    for part in ("bin", "lib"):
        shutil.copytree(nanfuzz.prefix / part, home / part, ignore=left_out)
    for family in (home / "lib/nanfuzz/targets").iterdir():
        if family.name != "faults":
            shutil.rmtree(family)
    copy = Nanfuzz(home, nanfuzz.folder)
    (listed,) = copy("targets", "--device=cpu", status=0)["targets"]
    assert "compiled when it is first named" in listed["reason"]
    runs = [copy.text("targets", "faults/clang-min@cpu").stdout for _ in range(2)]
    assert ["compiling faults/clang-min" in text for text in runs] == [True, False]
    assert all("on CPU runner" in text for text in runs)


def test_json_has_its_keys_whatever_the_target_prints(nanfuzz):
    result = nanfuzz.fuzz(
        f"{DATA}/rows.c:chatters", "--op", "minloc", "--jobs", 2, status=1, cases=100
    )
    assert result.keys() >= {"format", "error", "cases", "slices", "seconds", "targets", "findings"}
    assert result["targets"][0].keys() >= {"name", "device", "judged", "skipped"}
    keys = "id target op dtype contract severity kind known shape seconds case repro"
    assert result["findings"][0].keys() >= set(keys.split())
    assert json.loads((nanfuzz.folder / "nanfuzz-out/run.json").read_text()) == result


def test_replay_of_folders(nanfuzz):
    nanfuzz.write("cases/a/bad.json", CASE)
    nanfuzz.write("cases/bad too.JSON", CASE)
    nanfuzz.write("cases/good.json", {**CASE, "values": [1, 2]})
    nanfuzz.write("cases/other-op.json", {**CASE, "op": "argmin"})
    nanfuzz.write("cases/notes.txt", "not a case")
    result = nanfuzz("replay", "faults/torch-nan", "cases", status=1)
    assert result["findings"][0]["inputs"] == ["cases/a/bad.json", "cases/bad too.JSON"]
    assert (result["targets"][0]["judged"], result["targets"][0]["skips"]) == (3, {"another op": 1})
    assert nanfuzz("replay", "fixed/torch-nan", "nanfuzz-out", status=0)["cases"] == 1
    nanfuzz("replay", "faults/torch-nan", "cases/other-op.json", status=3)
    (nanfuzz.folder / "empty").mkdir()
    assert "no case file" in nanfuzz("replay", "builtin", "empty", status=3)["error"]


def test_minimizing_a_case_that_passes_says_so(nanfuzz):
    done = nanfuzz.text("minimize", "fixed/torch-nan", nanfuzz.write("case.json", CASE))
    assert done.returncode == 0 and "nothing to minimize" in done.stdout


def start_endless(nanfuzz, **streams):
    command = [
        nanfuzz.program,
        "fuzz",
        "faults/torch-nan@cpu",
        "--time",
        "1h",
        "--max-bytes",
        "4K",
        "--seed=1",
        "--json",
    ]
    temporary = nanfuzz.folder / "tmp"
    temporary.mkdir()
    env = {**os.environ, "TERM": "xterm", "TMPDIR": str(temporary)}
    return subprocess.Popen(command, cwd=nanfuzz.folder, stdout=subprocess.PIPE, env=env, **streams)


def test_a_terminal_gets_a_status_line_and_ctrl_c_keeps_the_findings(nanfuzz):
    master, terminal = pty.openpty()
    process = start_endless(nanfuzz, stderr=terminal)
    os.close(terminal)
    seen = b""
    while not (shown := re.search(rb"([1-9]) found \(\1 new\)", seen)):
        seen += os.read(master, 4096)
    process.send_signal(signal.SIGINT)
    assert len(json.loads(process.communicate(timeout=60)[0])["findings"]) >= int(shown[1])
    assert process.returncode == 1 and b"\r0:00:" in seen
    os.close(master)


def processes_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with contextlib.suppress(OSError):
            found += [link.parent.name] * (link.readlink() == folder.resolve())
    return found


def left_behind(folder):
    for _ in range(600):
        if not processes_in(folder):
            break
        time.sleep(0.05)
    return processes_in(folder)


def test_no_process_outlives_a_killed_run(nanfuzz):
    process = start_endless(nanfuzz, stderr=subprocess.PIPE)
    while b"repro" not in (line := process.stderr.readline()):
        assert line and b"\r" not in line  # no status line in a log
    assert len(processes_in(nanfuzz.folder)) >= 4
    process.kill()
    process.communicate()
    assert not left_behind(nanfuzz.folder)


def test_no_afl_engine_outlives_a_server_that_dies_as_it_forks(nanfuzz):
    shim, orphans = nanfuzz.folder / "orphan.so", nanfuzz.folder / "orphans"
    subprocess.run(
        ["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", DATA / "orphan.c", "-o", shim], check=True
    )
    process = subprocess.Popen(
        [
            nanfuzz.program,
            "fuzz",
            f"{DATA}/rows.c:right",
            "--op=maxloc",
            "--engine=afl",
            "--jobs=1",
        ],
        cwd=nanfuzz.folder,
        env={**os.environ, "AFL_PRELOAD": str(shim), "ORPHANS": str(orphans)},
    )
    while not orphans.exists() and process.poll() is None:
        time.sleep(0.01)
    process.kill()
    process.wait()
    assert orphans.exists() and not left_behind(nanfuzz.folder)


@pytest.mark.bulk
def test_an_installed_tree_works_wherever_it_is_moved(nanfuzz):
    if not (nanfuzz.prefix / "cmake_install.cmake").exists():
        pytest.skip("--prefix is an installation already")
    subprocess.run(
        ["cmake", "--install", nanfuzz.prefix, "--prefix", nanfuzz.folder / "a"],
        check=True,
        capture_output=True,
    )
    moved = Nanfuzz((nanfuzz.folder / "a").rename(nanfuzz.folder / "b c"), nanfuzz.folder)
    finding = moved.fuzz("faults/torch-nan@cpu", status=1, cases=200)["findings"][0]
    assert moved.repro(finding).returncode == 1
    moved.fuzz(f"{DATA}/plugin.c/right", status=0, cases=100)
    moved.fuzz(
        f"{DATA}/tail.cu:row_max@cpu", "--op", "maxloc", "--length", "1:99", status=0, cases=100
    )
    assert (moved.prefix / "include/nanfuzz/target.h").is_file()
