"""The CPU runner is no kinder than a GPU, and no harsher."""

import json
import os
import shutil

import pytest
from conftest import DATA, kinds, of_kind

CALL = ("--call=run(x, n, value, (float *)scratch, scratch_bytes)", "--op=max", "--rows=1")


@pytest.fixture
def on(nanfuzz, monkeypatch):
    def command(which, verb, *options, status, device="cpu"):
        monkeypatch.setenv("WHICH", which)
        seeded = ["--seed=1", "--cases=200", "--max-bytes=16K"] * (verb == "fuzz")
        target = f"{DATA}/blind_spots.cu@{device}"
        return nanfuzz(verb, target, *CALL, *seeded, *options, status=status)

    return command


def test_the_right_kernel_passes(on):
    on("right", "fuzz", status=0)
    on("right", "conform", "--level=quick", status=0)


@pytest.mark.long
def test_the_device_varies_and_the_repro_keeps_it(nanfuzz, on):
    on("by-size", "conform", "--level=quick", "--filter=tie", "--out=suite", status=1)
    (finding,) = on("by-size", "fuzz", "--stop-on-first", status=1)["findings"]
    assert finding["shape"] == [1, 1025] and nanfuzz.repro(finding).returncode == 1


def test_all_blocks_of_a_cooperative_launch_are_resident(nanfuzz, on):
    case = {"op": "max", "dtype": "f32", "shape": [1, 999], "axes": [1], "fill": 2, "schedule": 256}
    assert on("whole-grid", "replay", nanfuzz.write("c.json", case), status=0)["slices"] == 1


def test_a_fixed_suite_checks_each_launch_shape(on):
    (finding,) = on("rare-streams", "conform", "--level=quick", "--filter=tie", status=1)[
        "findings"
    ]
    assert finding["kind"] == "race" and "the part" in finding["where"]["text"]


def test_the_host_must_wait_for_a_copy(on):
    (finding,) = on("early-read", "fuzz", "--stop-on-first", status=1)["findings"]
    assert "the early read" in finding["where"]["other"]["text"]


def test_a_discarded_read_outside_is_a_hazard(nanfuzz, on):
    (finding,) = on("masks-late", "fuzz", status=1)["findings"]
    assert (finding["kind"], finding["severity"]) == ("read-outside", "hazard")
    assert "the late mask" in finding["where"]["text"]
    assert "a read outside a tensor" in nanfuzz.repro(finding).stderr
    nanfuzz("accept", "nanfuzz-out", status=0)
    on("masks-late", "fuzz", "--known=corpus/known.json", "--seed=2", status=0)


def test_scratch_has_bounds(on, device):
    result = on("past-scratch", "fuzz", "--stop-on-first", status=1, device=device)
    assert kinds(result) == {"crash" if device == "cpu" else "write-outside"}


def test_a_known_race_hides_no_other_fault(nanfuzz, on):
    on("unsynchronized", "fuzz", status=1)
    nanfuzz("accept", "nanfuzz-out", status=0)
    known = ("--known=corpus/known.json", "--seed=2", "--stop-on-first")
    on("unsynchronized", "fuzz", *known, "--out=0", status=0)
    for which, sign in (("1", "[1, 65]"), ("2", "the second race")):
        findings = on(f"unsynchronized-{which}", "fuzz", *known, "--out", which, status=1)[
            "findings"
        ]
        assert sign in json.dumps([f for f in findings if not f["known"]])


def test_a_slow_call_is_no_hang(nanfuzz, on):
    for n in (4, 200000):
        case = {"op": "max", "dtype": "f32", "shape": [1, n], "axes": [1], "fill": 2}
        nanfuzz.write(f"cases/{n}.json", case)
    result = on("quadratic", "replay", "cases", "--timeout=1s", status=0)
    assert "too slow for the CPU runner" in json.dumps(result["targets"])
    assert of_kind(on("stalls", "replay", "cases", "--timeout=1s", status=1), "hang")


def test_an_exception_shows_its_first_words(on):
    assert (
        "the real cause" in on("throws", "fuzz", "--stop-on-first", status=1)["findings"][0]["got"]
    )


SLOW_COMPILER = """#!/bin/sh
case "$*" in *device.c*) mkdir "$0.slept" 2>/dev/null && sleep 45 ;; esac
exec %s "$@"
"""


@pytest.mark.parametrize(
    "device",
    [pytest.param("cpu", marks=pytest.mark.long), pytest.param("cuda", marks=pytest.mark.gpu)],
)
def test_a_build_that_outlasts_the_run_still_gives_the_line(nanfuzz, device):
    name = "clang" if shutil.which("clang") else "cc"
    compiler = nanfuzz.folder / nanfuzz.write(f"slow/{name}", SLOW_COMPILER % shutil.which(name))
    compiler.chmod(0o755)
    run = (f"{DATA}/tail.cu:row_max@{device}", "--op=maxloc", "--max-bytes=16K", "--seed=1")
    env = {"NANFUZZ_CACHE": "", "PATH": f"{compiler.parent}:{os.environ['PATH']}"}
    result = nanfuzz("fuzz", *run, "--time=30s", "--stop-on-first", status=1, env=env)
    assert result["findings"][0]["where"] and compiler.with_suffix(".slept").exists()
