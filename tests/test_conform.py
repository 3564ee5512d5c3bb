"""The conformance suite, and the corpus."""

import json

import pytest
from conftest import DATA, ROOT

KNOWN = ROOT / "corpus" / "known.json"
RIGHT = (f"{DATA}/rows.c:right", "--op", "maxloc")
GOLDEN = {
    "specials": 271452,
    "pairs": 676,
    "winner": 606110,
    "nan": 606110,
    "tie": 606110,
    "nans": 3974,
    "nan-bits": 3974,
    "zeros": 3974,
    "extremes": 3974,
    "subnormals": 3974,
    "long": 9,
    "rows": 1117115,
    "axes": 5,
    "empty": 6,
}
QUICK = ("--level", "quick")


def test_builtin_passes(nanfuzz, device):
    result = nanfuzz(
        "conform",
        f"builtin/propagate@{device}",
        f"builtin/skip@{device}",
        *QUICK,
        "--filter=*/m*/[fb]*[64]",
        "--op=maxloc,min",
        status=0,
    )
    assert len(result["tests"]) == 2 * 14 * 2 * 3 and {t["status"] for t in result["tests"]} == {
        "pass"
    }


@pytest.mark.bulk
def test_the_suite_is_fixed(nanfuzz):
    """Users keep these names and results: a change here needs a new NF_SUITE_VERSION."""
    result = nanfuzz("conform", *RIGHT, status=0)
    assert result["suite"] == {"version": 1, "level": "full"}
    assert {t["name"].removesuffix("/maxloc/f32"): t["judged"] for t in result["tests"]} == GOLDEN


@pytest.mark.bulk
@pytest.mark.long
def test_two_runs_give_the_same_results(nanfuzz):
    def run(jobs):
        result = nanfuzz(
            "conform",
            "faults/arrayfire-index@cpu",
            "faults/nan-in-tail@cpu",
            *QUICK,
            "--jobs",
            jobs,
            "--out",
            f"out{jobs}",
            status=1,
        )
        return result["tests"], [f["id"] for f in result["findings"]]

    tests, ids = run(1)
    assert (tests, ids) == run(3)
    failed = {
        t["name"] for t in tests if t["status"] == "fail" and t["target"] == "faults/nan-in-tail"
    }
    assert "nan/maxloc/f32" in failed and "winner/maxloc/f32" not in failed


def test_limits_skip_and_nothing_tested_is_not_green(nanfuzz):
    tests = nanfuzz("conform", *RIGHT, *QUICK, "--length=32:64:32", "--rows=5:7", status=0)["tests"]
    by_group = {t["name"].split("/")[0]: t for t in tests}
    assert by_group["winner"]["status"] == "pass"
    assert by_group["specials"]["status"] == "pass"  # stretched to fit
    assert by_group["long"]["reason"] == "a length outside the limits"
    nanfuzz("conform", *RIGHT, *QUICK, "--length=777", "--filter=long/*", status=3)
    assert "no test matches" in nanfuzz("conform", *RIGHT, "--filter=nann", status=3)["error"]


def faults_in_corpus():
    return sorted(path.name for path in (ROOT / "corpus" / "faults").iterdir())


def test_every_fault_has_a_case(nanfuzz):
    listed = nanfuzz("targets", "faults@cpu", status=0)["targets"]
    assert sorted(t["name"].removeprefix("faults/") for t in listed) == faults_in_corpus()


@pytest.mark.parametrize("name", faults_in_corpus())
@pytest.mark.bulk
def test_a_fault_fails_on_its_cases_and_its_fix_passes(nanfuzz, name):
    if name == "int32-index":
        pytest.skip("its case takes 2 GiB, and minutes on the CPU runner; ci/gpu-test replays it")
    folder = ROOT / "corpus" / "faults" / name
    timeout = ["--timeout=0.3"] * (name == "cas-spins-on-nan")
    result = nanfuzz("replay", f"faults/{name}@cpu", folder, "--known", KNOWN, *timeout, status=0)
    assert {path for f in result["findings"] for path in f["inputs"]} == set(
        map(str, folder.iterdir())
    )
    assert not result["stale"]
    assert not nanfuzz("replay", f"fixed/{name}@cpu", folder, status=0)["findings"]


def test_every_known_entry_has_a_reason_of_its_own():
    for entry in json.loads(KNOWN.read_text())["findings"]:
        assert (
            "without a reason" not in entry["reason"] and (KNOWN.parent / entry["case"]).is_file()
        )
