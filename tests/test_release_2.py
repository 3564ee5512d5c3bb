"""What the second release wrote or documented, and what was built against it, still works.

That release made the folders and the contract in tests/data/release-2 from the sources there.
"""

import json
import shutil
import subprocess

import pytest
from conftest import DATA

RELEASE = DATA / "release-2"
IDS = {folder.name for folder in (RELEASE / "campaign/findings").iterdir()}
SWEEP = ("conform", "mine.py:row_max", "--op=max", "--level=exhaustive", "--length=:40")


@pytest.fixture
def released(nanfuzz):
    shutil.copytree(RELEASE, nanfuzz.folder, dirs_exist_ok=True)
    return nanfuzz


def ids(result):
    return {finding["id"] for finding in result["findings"]}


def test_a_project_file_opens_with_its_runner_keys(released):
    listed = {t["name"]: t["ops"] for t in released("targets", "c", status=0)["targets"]}
    assert listed == {
        "c/scan": ["cummax"],
        "c/segment": ["segmax"],
        "c/softmax": ["softmax"],
        "c/integers": ["max"],
        "c/plugin/clamp": ["clamp"],
    }


def test_a_campaign_resumes_with_its_findings_and_its_queues(released):
    queues = set((released.folder / "campaign/queue").iterdir())
    result = released("fuzz", "--cases=1", "--out=campaign", status=1)
    assert ids(result) >= IDS and len(IDS) == 9 and result["stale"] == []
    assert set((released.folder / "campaign/queue").iterdir()) == queues


def test_a_campaign_is_reported_and_accepted_as_it_was(released):
    released("report", "campaign", status=0)
    page = (released.folder / "campaign/report.html").read_text()
    assert all(name in page for name in IDS)
    released("accept", "campaign", "--known=again/known.json", "--reason=as released", status=0)
    known = [(released.folder / name / "known.json").read_text() for name in ("corpus", "again")]
    assert json.loads(known[0]) == json.loads(known[1])


def test_a_corpus_gives_the_same_ids_and_its_known_file_covers_them(released):
    result = released("replay", "race", "corpus/race", status=1)
    assert ids(result) == {"race-aa85ab55"}
    assert ids(released("replay", "c/scan", "corpus/c/scan", status=1)) == {"nan-dropped-8af4d872"}
    result = released.fuzz("--known=corpus/known.json", status=0, cases=200)
    assert len(result["findings"]) >= len(IDS) and result["stale"] == []


def test_a_probed_contract_keeps_its_rules(released):
    run = ("replay", "c/segment", "corpus/c/segment")
    released(*run, status=1)
    assert released(*run, "--contract=contract.json", status=0)["slices"]


def test_a_ledger_completes_another_share(released):
    result = released(*SWEEP, "--share=1/2", "--out=sweep", status=0)
    assert [sweep["not_run"] for sweep in result["sweeps"]] == [[]] * 5
    assert result["slices"] < released(*SWEEP, "--out=anew", status=0)["slices"] * 0.6


def test_a_plugin_of_version_2(released):
    build = ["cc", "-shared", "-fPIC", "plugin.c", "-o", "plugin.so"]
    subprocess.run(build, cwd=released.folder, check=True)
    (finding,) = released.fuzz("./plugin.so", status=1, cases=100)["findings"]
    assert (finding["dtype"], finding["input"]) == ("i32", "shape [1], lo 0, hi 0: [1]")
