"""From a faulty function to a minimized, confirmed finding with a repro."""

import shutil

import pytest
from conftest import DATA, kinds, of_kind

SMALL = ("--op", "maxloc", "--max-bytes", "64K")


def target(name):
    return f"{DATA}/rows.c:{name}"


def test_a_right_function_is_clean(nanfuzz):
    result = nanfuzz.fuzz(target("right"), "--op", "maxloc", status=0, cases=30000)
    assert result["findings"] == [] and result["error"] is None
    assert result["cases"] == 30000 and result["slices"] > 500_000
    assert result["targets"][0]["covered"]["length"] > 2**24


@pytest.mark.parametrize(
    ("name", "kind", "shape"),
    [
        ("skips_an_output", "unwritten-output", [1, 7]),
        ("reads_past_the_end", "index-out-of-range", [1, 7]),
        ("writes_outside", "write-outside", [1, 7]),
        ("changes_the_input", "input-changed", [1, 7]),
        ("crashes", "crash", [1, 7]),
        ("exits", "crash", [1, 7]),
        ("only_multiples_of_96", "wrong-value", [1, 288]),
        ("only_many_rows", "wrong-value", [301, 2]),
    ],
)
def test_found_minimized_and_reproduced(nanfuzz, name, kind, shape):
    finding = of_kind(nanfuzz.fuzz(target(name), *SMALL, status=1, cases=8000), kind)
    assert finding["shape"] == shape and finding["minimized"]
    assert finding["severity"] == "violation" and not finding["known"]
    repro = nanfuzz.repro(finding)
    assert repro.returncode != 0 and "pass" not in repro.stdout
    replayed = of_kind(nanfuzz("replay", target(name), finding["case"], status=1), kind)
    assert replayed["minimized"] and replayed["boundary"] == finding["boundary"]
    nanfuzz("replay", target("right"), finding["case"], status=0)


def test_a_hang_is_found_and_the_search_goes_on(nanfuzz):
    result = nanfuzz.fuzz(
        target("hangs"), *SMALL, "--timeout", "0.2", "--length", "6:80", status=1, cases=300
    )
    assert of_kind(result, "hang")["shape"] == [1, 7] and result["cases"] == 300
    assert nanfuzz.repro(result["findings"][0]).returncode != 0


@pytest.mark.bulk
def test_a_threshold_past_4096_is_found_exactly(nanfuzz):
    case = {
        "op": "maxloc",
        "dtype": "f32",
        "shape": [3, 400000],
        "axes": [1],
        "fill": -7.5,
        "set": {"700001": 9},
    }
    result = nanfuzz(
        "minimize", target("only_past_70000"), nanfuzz.write("big.json", case), status=1
    )
    (finding,) = result["findings"]
    assert finding["boundary"] == "passes at length 70000, fails at 70001"
    assert nanfuzz.case(finding) == {
        **case,
        "format": 1,
        "shape": [1, 70001],
        "fill": 0,
        "set": {"70000": 1},
    }


def test_limits_bound_generation_and_shrinking(nanfuzz):
    # The function aborts on any other shape.
    result = nanfuzz.fuzz(
        target("only_multiples_of_4"), *SMALL, "--length", "8:64:4", "--rows", "2:5", status=1
    )
    assert "crash" not in kinds(result)
    finding = of_kind(result, "wrong-value")
    assert finding["shape"] == [2, 24] and finding["boundary"] == "passes at length 20, fails at 24"


def test_a_failure_keeps_the_call_that_it_needs(nanfuzz):
    finding = of_kind(nanfuzz.fuzz(target("remembers"), *SMALL, status=1), "wrong-value")
    assert [call["shape"] for call in nanfuzz.case(finding)["before"]] == [[1, 5]]
    assert finding["shape"] == [1, 2]
    assert nanfuzz.repro(finding).returncode == 1
    nanfuzz("replay", target("remembers"), finding["case"], status=1)


def test_a_failure_that_comes_and_goes_has_its_rate(nanfuzz):
    (finding,) = nanfuzz.fuzz(
        target("fails_one_call_in_50"), *SMALL, "--length", "1:8", status=1, cases=300
    )["findings"]
    assert finding["rate"]["runs"] == 50 * finding["rate"]["failures"]
    assert nanfuzz.repro(finding).returncode == 1


def test_a_changing_answer_is_a_hazard_where_the_contract_is_silent(nanfuzz):
    contract = nanfuzz.write("silent.json", {"ties": "first"})
    result = nanfuzz.fuzz(target("wavers"), *SMALL, "--contract", contract, status=1, cases=1000)
    assert kinds(result) == {"unstable"}
    finding = result["findings"][0]
    assert finding["severity"] == "hazard" and finding["shape"] == [1, 2]
    assert nanfuzz.repro(finding).returncode == 1


def test_two_faults_of_one_kind_are_both_reported(nanfuzz):
    result = nanfuzz.fuzz(target("two_faults"), *SMALL, status=1)
    assert {f["shape"][1] for f in result["findings"] if "wrong-value" in f["kinds"]} == {1, 3001}


@pytest.mark.long
def test_fuzzing_tells_one_total_size_from_two_long_dims(nanfuzz):
    options = ("--op=maxloc", "--max-bytes=256K", "--length=3:")
    one = nanfuzz.fuzz(target("only_large_totals"), *options, status=1, cases=3000)["findings"]
    assert len(one) == 1
    two = nanfuzz.fuzz(target("many_rows_or_long"), *options, status=1, cases=3000)["findings"]
    assert sorted(finding["shape"] for finding in two) == [[1, 2001], [2001, 3]]


def ends_in(nanfuzz, name, rows, length, last=1):
    case = {"op": "maxloc", "dtype": "f32", "shape": [rows, length], "axes": [1], "fill": 0}
    return nanfuzz.write(name, {**case, "set": {str(length - 1): last}})


def test_the_shapes_past_one_total_size_are_one_finding(nanfuzz):
    for rows, length in [(1, 30000), (150, 200), (9000, 5)]:
        case = ends_in(nanfuzz, f"cases/{rows}.json", rows, length)
        nanfuzz("minimize", target("only_large_totals"), case, "--out", f"runs/{rows}", status=1)
    assert len(nanfuzz("report", "runs", "--out", "page.html", status=0)["findings"]) == 1
    assert len(nanfuzz("minimize", target("only_large_totals"), "cases", status=1)["findings"]) == 1


def test_a_total_size_takes_in_only_larger_cases_that_are_like_it(nanfuzz):
    name = target("only_large_totals")
    case = ends_in(nanfuzz, "a.json", 150, 200)
    (finding,) = nanfuzz("minimize", name, case, status=1)["findings"]
    for last, count in [(1, 1), ("inf", 2)]:
        larger = ends_in(nanfuzz, "b.json", 2, 90000, last)
        assert len(nanfuzz("replay", name, finding["case"], larger, status=1)["findings"]) == count


def test_two_faults_whose_totals_happen_to_agree_are_both_reported(nanfuzz):
    ends_in(nanfuzz, "cases/a.json", 70, 70)
    ends_in(nanfuzz, "cases/b.json", 1, 5000)
    findings = nanfuzz("minimize", target("square_or_long"), "cases", status=1)["findings"]
    assert [finding["shape"] for finding in findings] == [[64, 64], [1, 4097]]
    assert len(nanfuzz("report", "nanfuzz-out", status=0)["findings"]) == 2


def test_a_seeded_run_repeats(nanfuzz):
    def run():
        result = nanfuzz.fuzz(target("only_multiples_of_96"), *SMALL, status=1)
        return result["slices"], [finding["id"] for finding in result["findings"]]

    assert run() == run()


def test_a_repro_follows_the_users_file_and_outlives_it(nanfuzz):
    source = nanfuzz.folder / "my dir's $HOME" / "tail.cu"
    source.parent.mkdir()
    shutil.copy(DATA / "tail.cu", source)
    case = {
        "op": "maxloc",
        "dtype": "f32",
        "shape": [1, 513],
        "axes": [1],
        "fill": 0,
        "set": {"512": "nan"},
    }
    result = nanfuzz("replay", f"{source}:row_max@cpu", nanfuzz.write("case.json", case), status=1)
    source.write_text("#define FIXED 1\n" + source.read_text())
    assert nanfuzz.repro(result["findings"][0]).stdout == "pass\n"
    source.unlink()
    assert nanfuzz.repro(result["findings"][0]).returncode == 1


def test_a_report_is_ready_to_paste(nanfuzz):
    (finding,) = nanfuzz.fuzz(target("crashes"), *SMALL, "--stop-on-first", status=1)["findings"]
    report = (nanfuzz.folder / finding["case"]).with_name("report.md").read_text()
    for part in (
        "shape [1, 7]",
        "expected",
        "Aborted",
        "must not end the process",
        "device",
        "nanfuzz 0.",
    ):
        assert part in report
    # What the target printed can neither close the code block nor drive a terminal.
    assert "````text" in report and "last words ```" in report and "\033" not in report
