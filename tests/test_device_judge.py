"""--judge device. On the CPU its kernels run on the CPU runner; unit/compare_judges.c has more."""

import re

import pytest
from conftest import DATA, kinds, planted_on_a_gpu

ROWS = f"{DATA}/rows.c"
SMALL = ("--judge=device", "--max-bytes=8K")
FAMILIES = ["scan", "segment", "scatter", "pool", "elementwise", "order", "softmax"]


def fuzz(nanfuzz, function, *options, status, cases=600):
    run = (f"{ROWS}:{function}", "--op=maxloc", *SMALL, *options)
    return nanfuzz.fuzz(*run, status=status, cases=cases)


@pytest.mark.parametrize("name", ["propagate", "skip", *FAMILIES])
def test_a_right_kernel_passes_and_a_sample_is_judged_twice(nanfuzz, device, name):
    run = (f"builtin/{name}@{device}", *SMALL, "--length=:200", "--rows=1")
    run += ("--param=segments=:200",) * (name in ("segment", "scatter"))  # one case must not decide
    (target,) = nanfuzz.fuzz(*run, status=0, cases=1500)["targets"]
    assert target["judged"] > target["judged_on_device"] > target["judged"] / 2
    assert 0 < target["judged_on_both"] < target["judged_on_device"] / 2


@pytest.mark.parametrize(
    ("function", "kind"),
    [
        ("reads_past_the_end", "index-out-of-range"),
        ("skips_an_output", "unwritten-output"),
        ("writes_outside", "write-outside"),
        ("changes_the_input", "input-changed"),
        ("crashes", "crash"),
    ],
)
def test_faults_around_the_results_are_seen_in_every_call(nanfuzz, function, kind):
    run = (f"{ROWS}:{function}", "--op=maxloc", *SMALL, "--length=6,7", "--rows=1")
    result = nanfuzz("conform", *run, "--level=exhaustive", "--filter=every-tie", status=1)
    assert kind in set().union(*(finding["kinds"] for finding in result["findings"]))
    assert result["sweeps"][0]["passed"] == [[6, 6, 1]]


def test_a_failure_in_a_later_call_of_a_series_is_pinned_on_it(nanfuzz):
    (finding,) = fuzz(nanfuzz, "two_faults", "--rows=1", "--length=1:9", status=1)["findings"]
    assert nanfuzz.case(finding)["values"] == ["-inf"]


def test_a_failure_that_does_not_come_again_is_not_lost(nanfuzz):
    result = fuzz(nanfuzz, "fails_one_call_in_50", "--length=2:9", status=1)
    assert kinds(result) == {"index-out-of-range"}


def test_the_suite_has_the_same_results_under_both_judges(nanfuzz, device):
    run = (
        f"builtin/skip@{device}",
        "--contract=numpy",
        "--op=argmin",
        "--dtype=f16",
        "--level=quick",
    )
    run += ("--max-bytes=4K",)
    cpu, other = (nanfuzz("conform", *run, f"--judge={j}", status=1) for j in ("cpu", "device"))
    assert cpu["tests"] == other["tests"] and cpu["cases"] == other["cases"]
    assert cpu["targets"][0]["judged_on_device"] == 0 < other["targets"][0]["judged_on_device"]


@pytest.mark.parametrize("name", FAMILIES)
def test_the_suite_gives_a_family_the_same_calls_under_both_judges(nanfuzz, device, name):
    run = (f"builtin/{name}@{device}", "--level=quick", "--dtype=f32")
    run += ("--max-bytes=1K", "--length=:256")
    if name == "softmax":  # each under rules that it breaks
        run += ("--rtol=0", "--atol=0", "--filter=winner/")
    else:
        run += ("--contract=numpy-nan", "--filter=nans/")
    cpu, other = (nanfuzz("conform", *run, f"--judge={j}", status=1) for j in ("cpu", "device"))
    assert cpu["tests"] == other["tests"] and cpu["slices"] == other["slices"]
    assert other["targets"][0]["judged_on_device"] > 0


def test_diff_sees_a_difference_and_lets_two_be_wrong_alike(nanfuzz, device):
    wrong, right = (f"{family}/torch-nan@{device}" for family in ("faults", "fixed"))
    run = (*SMALL, "--cases=400", "--seed=1")
    (alike,) = nanfuzz("diff", wrong, wrong, *run, status=0)["targets"]
    assert alike["judged_on_device"] > 2 * alike["judged_on_both"] > 0
    for contract in ("numpy", nanfuzz.write("silent.json", {})):
        result = nanfuzz("diff", wrong, right, *run, f"--contract={contract}", status=1)
        assert kinds(result) == {"differs"}
        assert result["targets"][0]["judged_on_both"] > 0


def test_diff_leaves_the_rounding_of_two_softmaxes_to_the_device(nanfuzz):
    sides = (f"{DATA}/softmaxes.c:{name}" for name in ("two_pass", "online"))
    run = ("--op=softmax", *SMALL, "--cases=600", "--seed=1")
    (target,) = nanfuzz("diff", *sides, *run, status=0)["targets"]
    assert target["judged_on_device"] > 2 * target["judged_on_both"] > 0


@pytest.mark.parametrize("name", ["topk-masks-with-inf", "softmax-masked-prefix"])
def test_diff_of_whole_rows_sees_a_difference_and_lets_two_be_wrong_alike(nanfuzz, device, name):
    wrong, right = (f"{family}/{name}@{device}" for family in ("faults", "fixed"))
    run = (*SMALL, "--length=:200", "--rows=1", "--cases=600", "--seed=1")
    (alike,) = nanfuzz("diff", wrong, wrong, *run, status=0)["targets"]
    assert alike["judged_on_device"] > 2 * alike["judged_on_both"] > 0
    assert kinds(nanfuzz("diff", wrong, right, *run, status=1)) == {"differs"}


def test_both_judges_can_be_asked_for_every_call(nanfuzz):
    (target,) = fuzz(nanfuzz, "right", "--judge=both", status=0, cases=100)["targets"]
    assert target["judged_on_both"] == target["judged_on_device"] > 0


@pytest.mark.gpu
def test_it_is_the_default_on_a_gpu(nanfuzz):
    run = ("builtin/propagate@cuda", "--max-bytes=1M")
    assert nanfuzz.fuzz(*run, status=0)["targets"][0]["judged_on_device"] > 0
    assert nanfuzz.fuzz(*run, "--judge=cpu", status=0)["targets"][0]["judged_on_device"] == 0


def test_python_is_given_the_painted_input_and_its_copies(nanfuzz):
    source = """import numpy as np
import nanfuzz

@nanfuzz.target(op="argmax", dtype="f32", array="dlpack", device="cpu")
def right(x, axis):
    return np.from_dlpack(x, copy=True).argmax(axis=axis)
"""
    target = nanfuzz.fuzz(nanfuzz.write("copies.py", source), *SMALL, status=0, cases=200)[
        "targets"
    ][0]
    assert target["judged_on_device"] > 0


def run_a_copy_without_its_judge(nanfuzz):
    """Returns the real installation's own folder, and the copy's."""
    home, copy = (root / "lib" / "nanfuzz" for root in (nanfuzz.prefix, nanfuzz.folder / "copy"))
    copy.mkdir(parents=True)
    for part in home.iterdir():
        if part.stem != "device-judge":
            (copy / part.name).symlink_to(part)
    program = nanfuzz.write("copy/bin/nanfuzz", nanfuzz.program.read_bytes())
    nanfuzz.program = nanfuzz.folder / program
    nanfuzz.program.chmod(0o755)
    return home, copy


@pytest.mark.parametrize(
    ("broken", "contract", "complaint"),
    [
        ("lenient", "numpy-nan", "passed a call that the CPU fails"),
        ("harsh", "numpy", "failed a call that the CPU passes"),
        ("wiped", "numpy", "does not add up"),
    ],
)
def test_a_broken_judge_is_never_believed(nanfuzz, tmp_path, broken, contract, complaint):
    if not (stand_in := nanfuzz.prefix / "tests" / "libbroken_stages.so").exists():
        pytest.skip("an installation has no broken judge")
    home, copy = run_a_copy_without_its_judge(nanfuzz)
    (copy / "device-judge.so").symlink_to(stand_in)
    run = (f"{ROWS}:right", "--op=maxloc", f"--contract={contract}")
    env = {"STAGES": str(home / "device-judge.so"), "BROKEN": broken}
    sweep = ("--level=exhaustive", "--length=1:20", "--filter=every-nan", *SMALL)
    assert complaint in nanfuzz("conform", *run, *sweep, status=3, env=env)["error"]
    saved = next(tmp_path.glob("nanfuzz-out/disagreements/*/case.json"))
    nanfuzz("replay", *run, saved, status=int(broken == "lenient"))


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("change", "contract", "honest", "complaint"),
    [
        (r"and.b64 \1, \1, 1;", "numpy-nan", 1, "passed a call that the CPU fails"),
        (r"or.b64 \1, \1, 2;", "numpy", 0, "failed a call that the CPU passes"),
    ],
    ids=["lenient", "harsh"],
)
def test_a_broken_judge_on_a_gpu_is_never_believed(nanfuzz, change, contract, honest, complaint):
    """`change` is made to what a warp saw, on its way to the account: 1 is a NaN, 2 a failure."""
    forms, rules = planted_on_a_gpu(), ("--op=maxloc", f"--contract={contract}")
    sweep = ("--level=exhaustive", "--length=1:200", "--filter=every-nan", "--judge=device")
    nanfuzz("conform", *forms["call"], *rules, *sweep, status=honest)
    home, copy = run_a_copy_without_its_judge(nanfuzz)
    ptx = (home / "device-judge.ptx").read_text()
    ptx, changed = re.subn(r"atom\.global\.or\.b64 .*, (%rd\d+);", rf"{change} \g<0>", ptx)
    assert changed
    (copy / "device-judge.ptx").write_text(ptx)
    env = {"CUDA_CACHE_PATH": str(nanfuzz.folder / "compiled")}
    for form, target in forms.items():
        run = (*target, *rules, f"--out={form}")
        assert complaint in nanfuzz("conform", *run, *sweep, status=3, env=env)["error"]
        saved = next(nanfuzz.folder.glob(f"{form}/disagreements/*/case.json"))
        nanfuzz("replay", *run, saved, status=honest, env=env)
