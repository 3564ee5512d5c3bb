"""Known findings, accept, --fail-on, JUnit, and what a CI log holds."""

import json
import os
import re
import subprocess
from xml.etree import ElementTree

import pytest
from conftest import DATA

TWO = (f"{DATA}/rows.c:two_faults", "--op", "maxloc", "--max-bytes", "64K")
CASE = {"op": "min", "dtype": "f32", "shape": [1, 2], "axes": [1], "values": ["nan", 0]}
ENTRY = {
    "target": "faults/torch-nan",
    "kind": "nan-dropped",
    "reason": "ticket 7",
    "case": {"format": 1, **CASE},
}


def test_a_second_fault_of_the_same_kind_at_long_lengths_is_new(nanfuzz):
    nanfuzz.fuzz(*TWO, "--length=1:100", status=1)
    added = nanfuzz("accept", "nanfuzz-out", "--reason", "ticket 7", status=0)["added"]
    assert [(e["kind"], e["reason"]) for e in added] == [("wrong-value", "ticket 7")]
    known = ("--known", "corpus/known.json")
    assert nanfuzz.fuzz(*TWO, *known, "--length=1:100", status=0, seed=2)["findings"][0]["known"]
    for result in (
        nanfuzz.fuzz(*TWO, *known, status=1),
        nanfuzz("conform", *TWO, *known, "--level=quick", status=1),
    ):
        same_kind = {
            (f["shape"][1], f["known"]) for f in result["findings"] if "wrong-value" in f["kinds"]
        }
        assert same_kind == {(1, True), (3001, False)}


@pytest.mark.bulk
def test_what_was_accepted_passes_and_the_users_entries_stay(nanfuzz):
    known = nanfuzz.write("ci/my known.json", {"note": "ours", "findings": [ENTRY]})
    run = ("conform", "faults/arrayfire-index@cpu", "faults/nan-in-tail@cpu", "--level=quick")
    nanfuzz(*run, status=1)
    accept = ("accept", "nanfuzz-out", "--known", known, "--corpus", "tests/cases")
    added = nanfuzz(*accept, status=0)["added"]
    assert added and all(entry["case"].startswith("../tests/cases/faults/") for entry in added)
    assert nanfuzz(*accept, status=0)["added"] == []
    written = json.loads((nanfuzz.folder / known).read_text())
    assert (written["note"], written["findings"][0]) == ("ours", ENTRY)
    assert "known" in {t["status"] for t in nanfuzz(*run, "--known", known, status=0)["tests"]}
    nanfuzz("replay", "faults/nan-in-tail@cpu", "tests/cases/faults/nan-in-tail", status=1)


def test_accept_leaves_a_broken_file_alone(nanfuzz):
    nanfuzz("replay", "faults/torch-nan@cpu", nanfuzz.write("case.json", CASE), status=1)
    nanfuzz("accept", "nanfuzz-out", "--known", nanfuzz.write("known.json", "{oops"), status=2)
    assert (nanfuzz.folder / "known.json").read_text() == "{oops"
    (nanfuzz.folder / "empty").mkdir()
    nanfuzz("accept", "empty", status=3)


def test_an_entry_that_no_longer_fails_is_called_out(nanfuzz):
    known = nanfuzz.write(
        "known.json", {"findings": [ENTRY, {**ENTRY, "target": "fixed/torch-nan"}]}
    )
    result = nanfuzz.fuzz("fixed/torch-nan@cpu", "--known", known, status=0, cases=10)
    assert result["stale"] == [
        {"target": "fixed/torch-nan", "kind": "nan-dropped", "reason": "ticket 7"}
    ]
    case = nanfuzz.write("case.json", CASE)
    assert (
        "no longer fails"
        in nanfuzz.text("replay", "fixed/torch-nan@cpu", case, "--known", known).stdout
    )
    assert not nanfuzz("replay", "faults/torch-nan@cpu", case, "--known", known, status=0)["stale"]


@pytest.mark.parametrize(
    ("condition", "status"),
    [
        ({"versions": "1.2"}, 0),
        ({"versions": "1.2.3:1.10"}, 0),
        ({"versions": ":1.2.2"}, 1),
        ({"versions": "1.10:"}, 1),
        ({"versions": "new"}, 2),
        ({"device": "cpu"}, 0),
        ({"device": "cuda"}, 1),
        ({"device": "H100"}, 1),
        ({"contract": "numpy"}, 0),
        ({"contract": "cxx"}, 1),
    ],
)
def test_versions_devices_and_contracts(nanfuzz, condition, status):
    case = {"format": 1, "op": "argmax", "dtype": "f64", "shape": [1, 9], "axes": [1], "fill": 0}
    entry = {
        "target": "plugin.c/fails",
        "kind": "error",
        "reason": "why",
        "case": case,
        **condition,
    }
    known = nanfuzz.write("known.json", {"findings": [entry]})
    nanfuzz(
        "replay",
        f"{DATA}/plugin.c/fails",
        nanfuzz.write("case.json", case),
        "--known",
        known,
        status=status,
    )


def test_fail_on_violation_lets_only_hazards_pass(nanfuzz):
    run = ("replay", "faults/arrayfire-index@cpu", "cases")
    nanfuzz.write("cases/hazard.json", {**CASE, "op": "minloc", "values": ["nan", "nan"]})
    nanfuzz(*run, status=1)
    assert nanfuzz(*run, "--fail-on=violation", status=0)["findings"][0]["severity"] == "hazard"
    nanfuzz.write("cases/violation.json", {**CASE, "op": "minloc", "values": ["inf", "inf"]})
    nanfuzz(*run, "--fail-on=violation", status=1)


def junit(nanfuzz, *args, status):
    nanfuzz(*args, "--junit", "reports/j.xml", status=status)
    root = ElementTree.parse(nanfuzz.folder / "reports/j.xml").getroot()
    return root, {case.get("name"): [child.tag for child in case] for case in root.iter("testcase")}


def test_junit(nanfuzz):
    name = 'cases/<script>&"\x01\udcff.json'
    nanfuzz.write(name, {**CASE, "note": "<script>alert(1)</script>]]>"})
    nanfuzz.write("cases/good.json", {**CASE, "values": [1, 2]})
    nanfuzz.write("cases/other.json", {**CASE, "op": "argmax"})
    root, cases = junit(nanfuzz, "replay", "faults/torch-nan@cpu", "cases", status=1)
    assert cases == {
        'cases/<script>&"??.json': ["failure"],
        "cases/good.json": [],
        "cases/other.json": ["skipped"],
    }
    assert [root[0].get(key) for key in ("tests", "failures", "skipped")] == ["3", "1", "1"]
    assert "[nan, 0]" in root.find(".//failure").text
    assert junit(nanfuzz, "fuzz", "fixed/torch-nan@cpu", "--cases=5", status=0)[1] == {
        "no findings": []
    }
    for args, status in ((("fuzz", "cudnn@cpu"), 3), (("replay", "builtin", "absent.json"), 2)):
        assert junit(nanfuzz, *args, status=status)[1] == {"could be tested": ["error"]}


def test_a_failure_is_reproduced_from_the_log_alone(nanfuzz):
    log = nanfuzz.text("fuzz", *TWO, "--contract=numpy", "--cases=300", "--stop-on-first").stdout
    elsewhere = nanfuzz.folder / "elsewhere"
    elsewhere.mkdir()
    env = {"PATH": f"{nanfuzz.program.parent}:{os.environ['PATH']}"}
    command = re.search(r"^  again +(.*)", log, re.MULTILINE)[1]
    done = subprocess.run(
        command, shell=True, cwd=elsewhere, env=env, capture_output=True, text=True
    )
    assert done.returncode == 1 and re.search(r"  input .*", log)[0] in done.stdout


def test_a_known_case_that_now_fails_in_another_way_is_new(nanfuzz):
    known = nanfuzz.write("known.json", {"findings": [{**ENTRY, "kind": "wrong-value"}]})
    good = nanfuzz.write("good.json", {**CASE, "values": [1, 2]})
    assert not nanfuzz("replay", "faults/torch-nan@cpu", good, "--known", known, status=1)["stale"]


def test_accept_leaves_out_what_was_found_under_a_contract_since_dropped(nanfuzz):
    nanfuzz.fuzz("faults/fmax-skips@cpu", status=1, cases=100)
    nanfuzz.fuzz("faults/fmax-skips@cpu", "--contract=c-fmax", status=0, cases=100)
    assert nanfuzz("accept", "nanfuzz-out", status=0)["added"] == []
