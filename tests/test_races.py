"""Races on the CPU runner: found where the result is right, and not where CUDA defines it."""

import os
import subprocess

import pytest
from conftest import DATA

LINES = (DATA / "races.cu").read_text().splitlines()
TARGET = f"{DATA}/races.cu@cpu"
CALL = ("--call=run(x, value)", "--op=max", "--length=128", "--rows=1")


def replay(nanfuzz, which, *options, status):
    for schedule in range(8):
        values = [(37 * i + 64) % 128 for i in range(128)]
        case = {"op": "max", "dtype": "f32", "shape": [1, 128], "axes": [1], "values": values}
        nanfuzz.write(f"cases/{schedule}.json", case | {"schedule": schedule})
    return nanfuzz("replay", TARGET, "cases", *CALL, *options, status=status, env={"WHICH": which})


@pytest.mark.parametrize(
    "which", ["tree-0", "lockstep-0", "atomic-0", "last-0", "locked-0", "together-0"]
)
def test_what_cuda_defines_is_no_race(nanfuzz, which):
    assert replay(nanfuzz, which, status=0)["slices"] == 8


@pytest.mark.parametrize(
    "which",
    [
        "tree-1",
        "tree-2",
        "tree-3",
        "atomic-1",
        "atomic-2",
        "last-1",
        "last-2",
        "locked-1",
        "together-1",
    ],
)
def test_a_missing_barrier_fence_or_atomic_is_one_race(nanfuzz, which):
    findings = replay(nanfuzz, which, status=1)["findings"]
    (finding,) = (f for f in findings if f["kind"] == "race")
    assert {f["where"]["line"] for f in findings if f["where"]} == {finding["where"]["line"]}
    assert which in LINES[finding["where"]["line"] - 1]
    assert finding["where"]["other"]["line"]


def test_a_store_that_changes_nothing_does_not_hide_its_read(nanfuzz):
    replay(nanfuzz, "lane-1", status=1)
    alone = nanfuzz("replay", TARGET, "cases/0.json", *CALL, status=1, env={"WHICH": "lane-1"})
    assert [finding["kind"] for finding in alone["findings"]] == ["race"]


def test_a_race_with_right_results_has_a_repro_and_can_be_accepted(nanfuzz, monkeypatch):
    replay(nanfuzz, "last-1", "--races=none", status=0)
    (finding,) = replay(nanfuzz, "last-1", status=1)["findings"]
    monkeypatch.setenv("WHICH", "last-1")
    assert "a race, on the write at races.cu:" in nanfuzz.repro(finding).stderr
    nanfuzz("accept", "nanfuzz-out", status=0)
    replay(nanfuzz, "last-1", "--known=corpus/known.json", status=0)
    replay(nanfuzz, "locked-1", "--known=corpus/known.json", status=1)


def test_a_wrong_result_that_was_accepted_stands_for_its_race(nanfuzz):
    replay(nanfuzz, "tree-1", "--races=none", status=1)
    nanfuzz("accept", "nanfuzz-out", status=0)
    findings = replay(nanfuzz, "tree-1", "--known=corpus/known.json", status=0)["findings"]
    assert "race" in {kind for f in findings for kind in f["kinds"]}


def test_a_search_finds_a_lost_update(nanfuzz):
    contract = nanfuzz.write("c.json", {"nan": "not-allowed"})
    run = ("fuzz", TARGET, *CALL, "--contract", contract, "--cases=100", "--seed=1")
    result = nanfuzz(*run, status=1, env={"WHICH": "atomic-1"})
    assert "race" in {f["kind"] for f in result["findings"]}
    (finding,) = nanfuzz(*run, "--out=2", status=1, env={"WHICH": "tree-1"})["findings"]
    assert finding["kind"] == "race" and "wrong-value" in finding["kinds"]


@pytest.mark.gpu
@pytest.mark.parametrize("which", ["tree-0", "tree-1", "tree-2", "tree-3", "atomic-1"])
def test_racecheck_agrees_on_shared_memory(nanfuzz, which):
    """It passes over a plain read that races with an atomic, as in atomic-2."""
    replay(nanfuzz, which, status=int(which != "tree-0"))
    under = ["compute-sanitizer", "--target-processes=all", "--tool=racecheck", nanfuzz.program]
    run = ["replay", TARGET.replace("@cpu", "@cuda"), "cases/0.json", *CALL, "--out=gpu"]
    env = {**os.environ, "WHICH": which}
    done = subprocess.run(
        [*under, *run], cwd=nanfuzz.folder, env=env, capture_output=True, text=True
    )
    assert "judged" in done.stdout and ("Race reported" in done.stdout) == (which != "tree-0")
