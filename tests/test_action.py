"""The composite action for GitHub, and the SARIF that it uploads."""

import json
import os
import subprocess

from conftest import DATA, ROOT


def act(nanfuzz, prefix, **inputs):
    settings = {"DEVICE": "cpu", "CORPUS": "corpus", "LEVEL": "", "FUZZ_TIME": "", **inputs}
    env = {**os.environ, **settings, "PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    script = ROOT / "ci" / "action" / "test"
    return subprocess.run([script], cwd=nanfuzz.folder, env=env, capture_output=True).returncode


def results(nanfuzz, name):
    return json.loads((nanfuzz.folder / name).read_text())["runs"][0]["results"]


def test_it_is_red_until_a_finding_is_known(nanfuzz, prefix):
    nanfuzz.write(
        "nanfuzz.yaml",
        "format: 1\nknown: corpus/known.json\ntargets:\n  rows:\n    op: maxloc\n    length: 7\n"
        f"    file: {DATA / 'rows.c'}\n    function: reads_past_the_end\n",
    )
    assert act(nanfuzz, prefix) == 0
    assert act(nanfuzz, prefix, LEVEL="quick") == 1
    assert results(nanfuzz, "nanfuzz-out/conform.sarif")

    nanfuzz("accept", "nanfuzz-out", "--cases-only", status=0)
    assert act(nanfuzz, prefix) == 1
    nanfuzz("accept", "nanfuzz-out", status=0)
    assert act(nanfuzz, prefix, LEVEL="quick") == 0
    assert not results(nanfuzz, "nanfuzz-out/replay.sarif")


def test_a_finding_with_no_source_has_a_location(nanfuzz):
    nanfuzz.fuzz("faults/empty-unwritten@cpu", "--stop-on-first", "--sarif=s.sarif", status=1)
    (result,) = results(nanfuzz, "s.sarif")
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
