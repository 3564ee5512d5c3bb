"""What the first release wrote still opens.

That release made all of tests/data/release-1 but mine.c, and every figure here.
"""

import json
import shutil
import struct
import subprocess

import pytest
from conftest import DATA, ROOT

TARGET = ("mine.c:row_max", "--op", "maxloc")
IDS = {"nan-dropped-fcf95109", "wrong-value-cebac43a"}


@pytest.fixture
def released(nanfuzz):
    shutil.copytree(DATA / "release-1", nanfuzz.folder, dirs_exist_ok=True)
    return nanfuzz


def recorder(released, include):
    build = ["cc", "-O2", "-shared", "-fPIC", "-I", include, DATA / "recorder.c", "-o", "r.so"]
    subprocess.run(build, cwd=released.folder, check=True)
    return "./r.so"


def ids(result):
    return {finding["id"] for finding in result["findings"]}


def test_a_campaign_resumes_with_its_findings_and_its_queue(released):
    result = released("fuzz", *TARGET, "--cases=1", "--out=campaign", status=1)
    assert ids(result) >= IDS and result["stale"] == []
    assert len(list((released.folder / "campaign/queue").iterdir())) == 1


def test_a_campaign_is_reported_and_accepted_as_it_was(released):
    released("report", "campaign", status=0)
    page = (released.folder / "campaign/report.html").read_text()
    assert all(name in page for name in IDS)
    released("accept", "campaign", "--known=again/known.json", "--reason=as released", status=0)
    known = [(released.folder / name / "known.json").read_text() for name in ("corpus", "again")]
    assert json.loads(known[0]) == json.loads(known[1])


def test_a_corpus_gives_the_same_ids_and_its_known_file_covers_them(released):
    assert ids(released("replay", *TARGET, "corpus", status=1)) == IDS
    result = released("replay", *TARGET, "corpus", "--known=corpus/known.json", status=0)
    assert [finding["known"] for finding in result["findings"]] == [True, True]


def test_a_finding_on_the_runner_keeps_its_id(nanfuzz):
    result = nanfuzz("replay", "faults/torch-nan@cpu", ROOT / "corpus/faults/torch-nan", status=1)
    assert ids(result) == {"nan-dropped-36656ade"}


def test_a_contract_keeps_its_rules(released):
    result = released("replay", *TARGET, "corpus", "--contract=contract.json", status=1)
    (finding,) = (f for f in result["findings"] if f["kind"] == "wrong-value")
    assert (finding["id"], finding["contract"]) == (
        "wrong-value-3c814dd4",
        "probed",
    )  # an id hashes every rule


def test_a_plugin_of_version_1_is_to_be_rebuilt(released):
    error = released("targets", recorder(released, "include"), status=2)["error"]
    assert "version 1; rebuild it" in error


@pytest.mark.bulk
@pytest.mark.parametrize(
    ("choice", "calls", "digest"),
    [
        (["--level=quick"], 14490, 3142469317789707549),
        pytest.param(
            ["--level=full", "--op=minloc", "--dtype=f16"],
            4049,
            5475224149621417841,
            marks=pytest.mark.long,
        ),
    ],
)
def test_suite_1_makes_the_same_calls(released, choice, calls, digest):
    totals = released.folder / released.write("calls", bytes(16))
    plugin = recorder(released, released.prefix / "lib/nanfuzz/include")
    result = released("conform", plugin, *choice, status=3, env={"CALLS": str(totals)})
    assert result["suite"]["version"] == 1
    assert struct.unpack("=2Q", totals.read_bytes()) == (calls, digest)
