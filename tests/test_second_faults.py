"""What was accepted stays green, and a second fault beside it is red."""

import json
import os
import subprocess
import sys

import pytest
from conftest import ROOT

SOURCE = """#include <assert.h>
#include <math.h>
#include <stdint.h>
void f(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
  for (int64_t r = 0; r < rows; r++, x += n) {
    float m = -INFINITY;
    for (int64_t i = 0; i < n; i++) {
      %s;
      %s;
      if (isnan(x[i]) || x[i] > m) m = x[i];
    }
    value[r] = m;
  }
}
"""
DROPS_FIRST_NAN = "if (n > 1 && i == 0 && isnan(x[i])) continue"
PAIRS = {
    "in a long row": (DROPS_FIRST_NAN, "if (n > 1024 && i == n - 1 && isnan(x[i])) continue"),
    "at one place": (DROPS_FIRST_NAN, "if (i == 77 && isnan(x[i])) continue"),
    "in later rows": (DROPS_FIRST_NAN, "if (r > 64 && isnan(x[i])) continue"),
    "on the other path": ("if (n <= 512 && isnan(x[i])) continue", "if (isnan(x[i])) continue"),
    "for other values": ("if (m < 0) m = 0", "if (x[i] > 0 && x[i] < 1e-38f) continue"),
    "another signal": ("assert(n % 4 == 0)", "if (n > 1000) *(volatile int *)0 = 0"),
    "another line": ("if (n == 5) *(volatile int *)0 = 0", "if (n > 20) *(volatile int *)8 = 0"),
}
RUN = ("k.c:f", "--op=max", "--max-bytes=32K")
KNOWN = (*RUN, "--known=known.json")


def accept(nanfuzz, first):
    nanfuzz.write("k.c", SOURCE % (first, ""))
    nanfuzz.fuzz(*RUN, "--out=first", status=1, cases=600)
    return nanfuzz("accept", "first", "--known=known.json", status=0)["added"]


def edit_entries(nanfuzz, *dropped):
    path = nanfuzz.folder / "known.json"
    entries = json.loads(path.read_text())["findings"]
    kept = [{key: each[key] for key in each if key not in dropped} for each in entries]
    nanfuzz.write("known.json", {"findings": kept})


@pytest.mark.parametrize("name", PAIRS)
def test_a_second_fault(nanfuzz, name):
    first, second = PAIRS[name]
    accept(nanfuzz, first)
    nanfuzz.write("k.c", "// The lines have moved.\n" + SOURCE % (first, ""))
    for seed in (2, 3):
        nanfuzz.fuzz(*KNOWN, status=0, cases=400, seed=seed)
    nanfuzz.write("k.c", SOURCE % (first, second))
    nanfuzz.fuzz(*KNOWN, "--out=second", "--stop-on-first", status=1, cases=3000)


@pytest.mark.parametrize("name", ["in a long row", "another signal"])
def test_with_the_entries_of_the_first_release_and_in_the_suite(nanfuzz, name):
    accept(nanfuzz, PAIRS[name][0])
    edit_entries(nanfuzz, "chart", "exact", "severity")
    suite = ("conform", *KNOWN, "--level=quick", "--filter=nan/*")
    assert nanfuzz(*suite, status=0)["targets"][0]["covered"]["length"] >= 1100
    nanfuzz.write("k.c", SOURCE % PAIRS[name])
    for result in (nanfuzz(*suite, status=1), nanfuzz.fuzz(*KNOWN, status=1, cases=600)):
        assert all(f["shape"][1] > 1000 for f in result["findings"] if not f["known"])


def test_a_second_fault_can_be_accepted_too(nanfuzz):
    first, second = PAIRS["on the other path"]
    accept(nanfuzz, first)
    nanfuzz.write("k.c", SOURCE % (first, second))
    assert any(f["regression"] for f in nanfuzz.fuzz(*KNOWN, status=1, cases=300)["findings"])
    nanfuzz("accept", "nanfuzz-out", "--known=known.json", status=0)
    nanfuzz.fuzz(*KNOWN, status=0, cases=300, seed=2)


def test_all_that_is_accepted_was_shown(nanfuzz):
    nanfuzz.write("k.c", SOURCE % ("if (i == 2) continue", ""))
    findings = nanfuzz.fuzz(*RUN, status=1, cases=300)["findings"]
    done = nanfuzz.text("accept", "nanfuzz-out")
    entries = [line.strip() for line in done.stdout.splitlines() if line.startswith("  ")]
    shown = [text for f in findings for text in (f["input"], *f["also"])]
    assert len(entries) > len(findings) and all(any(t in e for t in shown) for e in entries)


def test_a_violation_does_not_hide_in_a_hazard(nanfuzz):
    nanfuzz.write("k.c", SOURCE % ("if (n > 40 && i == n - 1) { m = -7; continue; }", ""))
    contract = nanfuzz.write("silent.json", {})
    findings = nanfuzz.fuzz(*RUN, "--contract", contract, status=1, cases=300)["findings"]
    hazards = [f for f in findings if f["severity"] == "hazard"]
    assert len(hazards) < len(findings) and all("wrong-value" not in f["kinds"] for f in hazards)


@pytest.mark.long
def test_a_sample_of_the_zoo(nanfuzz):
    command = [sys.executable, ROOT / "ci/known_pairs.py", "--nanfuzz", nanfuzz.program]
    sample = ["--first=finite-seed", "--seconds=1", "--seeds=1", "--cases=400", "--jobs=1"]
    done = subprocess.run(
        [*command, *sample],
        capture_output=True,
        text=True,
        env={**os.environ, "TMPDIR": str(nanfuzz.folder)},
    )
    assert done.returncode == 0, done.stdout + done.stderr
