"""conform --level exhaustive."""

import itertools
import json

import pytest
from conftest import DATA, planted_on_a_gpu

PLANTED = f"{DATA}/planted.c"


def sweep(nanfuzz, *options, status, function="planted", op="maxloc", **env):
    run = (f"{PLANTED}:{function}", f"--op={op}", "--level=exhaustive", *options)
    return nanfuzz("conform", *run, status=status, env={k: str(v) for k, v in env.items()})


def coverage(result, key):
    return {each["name"].split("/")[0]: each[key] for each in result["sweeps"] if each[key]}


def slices(background, planted, count, lengths):
    for n in lengths:
        for places in itertools.combinations(range(n), count):
            yield " ".join(planted if i in places else background for i in range(n))


@pytest.mark.parametrize("options", [(), ("--rows=1", "--judge=device")])
def test_it_makes_every_slice_that_it_claims_once(nanfuzz, options):
    log, lengths = nanfuzz.folder / "log", range(1, 14)
    result = sweep(
        nanfuzz, "--length=:13", "--jobs=1", *options, function="logged", status=0, LOG=log
    )
    figures = [("-3", "-2", 1), ("1", "nan", 1), ("1", "inf", 1), ("1", "2", 2), ("1", "nan", 2)]
    expected = [each for figure in figures for each in slices(*figure, lengths)]
    assert sorted(log.read_text().splitlines()) == sorted(expected)
    assert result["slices"] == len(expected) and not coverage(result, "not_run")
    assert coverage(result, "passed")["every-tie"] == [[2, 13, 1]]


def test_a_fault_at_one_length_and_position_is_found(nanfuzz):
    result = sweep(
        nanfuzz, "--length=1490:1500", "--filter=every-winner", status=1, LENGTH=1493, AT=777
    )
    assert coverage(result, "failed") == {"every-winner": [[1493, 1493, 1]]}
    assert nanfuzz.case(result["findings"][0])["shape"] == [1, 1493]


def test_a_template_is_named_with_its_arguments_negative_ones_too(nanfuzz):
    run = (f"{DATA}/planted.cu:launch<13, 7, -1>", "--op=maxloc", "--level=exhaustive")
    result = nanfuzz("conform", *run, "--length=12:14", "--filter=every-winner", status=1)
    assert coverage(result, "failed") == {"every-winner": [[13, 13, 1]]}


def test_the_device_moves_a_figure_to_every_position(nanfuzz):
    log, run = nanfuzz.folder / "log", ("--length=130", "--filter=every-nan", "--rows=1")
    sweep(nanfuzz, *run, "--judge=device", function="logged", status=0, LOG=log)
    assert log.read_text().splitlines() == list(slices("1", "nan", 1, [130]))


def test_the_device_moves_a_figure_to_every_pair(nanfuzz):
    log, run = nanfuzz.folder / "log", ("--length=129", "--filter=every-tie", "--max-bytes=2100K")
    result = sweep(nanfuzz, *run, "--judge=device", function="logged", status=0, LOG=log)
    assert sorted(log.read_text().splitlines()) == sorted(slices("1", "2", 2, [129]))
    assert result["cases"] == 2 and result["targets"][0]["judged_on_device"] == result["slices"]


def test_a_fault_at_one_pair_is_found(nanfuzz):
    result = sweep(nanfuzz, "--length=:90", status=1, LENGTH=83, AT=58, OTHER=21)
    assert coverage(result, "failed") == {"every-tie": [[83, 83, 1]]}
    assert [finding["kind"] for finding in result["findings"]] == ["wrong-tie"]


@pytest.mark.gpu
@pytest.mark.parametrize("form", ["function", "call"])
@pytest.mark.parametrize(
    ("group", "planted"),
    [("every-winner", (3571, 2903)), ("every-tie", (947, 811, 305))],
)
def test_a_whole_sweep_on_a_gpu_finds_what_is_planted(nanfuzz, form, group, planted):
    run = (*planted_on_a_gpu(*planted)[form], "--op=maxloc", "--level=exhaustive")
    result, length = nanfuzz("conform", *run, status=1), planted[0]
    assert coverage(result, "failed")[group] == [[length, length, 1]]
    assert nanfuzz.case(result["findings"][0])["shape"] == [1, length]


def test_a_fault_at_one_pair_of_values_is_found(nanfuzz):
    result = sweep(nanfuzz, "--dtype=u8", "--length=:9", function="bytes", op="max", status=1)
    assert coverage(result, "failed") == {"every-two-values": [[0, 255, 1]]}
    assert [int(v) for v in nanfuzz.case(result["findings"][0])["values"]] == [77, 201]
    assert "every-nan" not in coverage(result, "passed")


def test_scans_are_swept(nanfuzz):
    run = ("--op=cummax", "--dtype=f32", "--level=exhaustive", "--length=31:33")
    assert len(coverage(nanfuzz("conform", "builtin/scan", *run, status=0), "passed")) == 5


def test_it_resumes_with_what_has_not_passed_and_a_whole_one_begins_again(nanfuzz):
    run = ("--length=:40", "--filter=every-winner")
    for _ in range(2):
        failed = sweep(nanfuzz, *run, status=1, LENGTH=30, AT=7)
    assert failed["slices"] == 30
    mended = sweep(nanfuzz, *run, status=0)
    assert mended["slices"] == 30 and coverage(mended, "passed") == {"every-winner": [[1, 40, 1]]}
    assert sweep(nanfuzz, *run, status=0)["slices"] == sum(range(41))


@pytest.mark.parametrize("change", ["--cflags=-O0", "--contract=ieee-maximum", "damage"])
def test_other_code_or_another_contract_starts_from_nothing(nanfuzz, change):
    run = ("--length=:40", "--filter=every-winner")
    sweep(nanfuzz, *run, status=1, LENGTH=30, AT=7)
    if change == "damage":
        (ledger,) = nanfuzz.folder.glob("nanfuzz-out/sweeps/*/0-of-1.json")
        assert json.loads(ledger.read_text())["format"] == 1
        ledger.write_text(ledger.read_text()[:-20])
    more = () if change == "damage" else (change,)
    assert sweep(nanfuzz, *run, *more, status=0)["slices"] == sum(range(41))


def test_shares_add_up_to_the_whole(nanfuzz):
    results = [sweep(nanfuzz, "--length=:30", f"--share={i}/3", status=0) for i in range(3)]
    whole = sweep(nanfuzz, "--length=:30", "--out=whole", status=0)
    assert sum(result["slices"] for result in results) == whole["slices"]
    assert coverage(results[0], "not_run") and results[2]["sweeps"] == whole["sweeps"]


def test_what_cannot_be_run_is_not_called_covered(nanfuzz):
    contract = nanfuzz.write("no-nan.json", {"nan": "not-allowed"})
    result = sweep(
        nanfuzz,
        "--length=8,16,24,100",
        "--rows=1:",
        f"--contract={contract}",
        "--max-bytes=200",
        status=0,
    )
    assert coverage(result, "passed")["every-winner"] == [[8, 24, 8]]
    assert coverage(result, "left_out")["every-winner"] == [[100, 100, 1]]
    skipped = {test["name"]: test["reason"] for test in result["tests"] if "reason" in test}
    assert skipped["every-nan/maxloc/f32"] == "the contract allows no NaN"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (("--share=3/3",), "is not I/N"),
        (("--share=1",), "is not I/N"),
        (("--share=0/2", "--level=quick"), "--share is for"),
        (("--length=1:100000",), "up to 65536 lengths"),
        (("--judge=device", "--sanitize"), "--judge cpu"),
    ],
)
def test_bad_options_are_named(nanfuzz, options, complaint):
    assert complaint in sweep(nanfuzz, *options, status=2)["error"]
