"""The bundled kernels and a user's .cu, on the CPU runner and on a GPU."""

import random
import shutil
import subprocess

import pytest
from conftest import DATA, ROOT, of_kind

KNOWN = ROOT / "corpus" / "known.json"
HISTORIC = {
    "torch-nan": "nan-dropped",
    "clang-min": "nan-dropped",
    "arrayfire-index": "index-out-of-range",
}


def test_builtin_is_clean(nanfuzz, device):
    result = nanfuzz.fuzz(
        "builtin/propagate", "builtin/skip", "--device", device, "--max-bytes", "8M", status=0
    )
    assert len(result["targets"]) == 2
    for target in result["targets"]:
        covered = target["covered"]
        assert (target["device"] == "CPU runner") == (device == "cpu") and target["skipped"] == 0
        assert (len(covered["ops"]), len(covered["dtypes"]), len(covered["layouts"])) == (6, 6, 8)
        assert covered["length"] > 2**16


@pytest.mark.parametrize("name", HISTORIC)
def test_a_historic_bug_is_found_and_its_fix_is_clean(nanfuzz, device, name):
    options = ("--device", device, "--max-bytes", "64K")
    result = nanfuzz.fuzz(f"faults/{name}", *options, "--known", KNOWN, status=0, cases=500)
    finding = of_kind(result, HISTORIC[name])
    assert finding["shape"] in ([1, 1], [1, 2])
    for each in result["findings"]:
        assert f"FAIL: {each['kind']}" in nanfuzz.repro(each).stdout
        nanfuzz("replay", f"fixed/{name}@{device}", each["case"], status=0)
    assert nanfuzz.repro(finding, "-DFIXED=1").returncode == 0
    nanfuzz.fuzz(f"fixed/{name}", *options, status=0, cases=1000)


def test_four_by_four_nans_give_inf_at_31(nanfuzz, device):
    case = nanfuzz.write(
        "nan.json", {"op": "minloc", "dtype": "f32", "shape": [4, 4], "axes": [0], "fill": "nan"}
    )
    (finding,) = nanfuzz("replay", f"faults/arrayfire-index@{device}", case, status=1)["findings"]
    assert finding["got"] == "inf at 31"


@pytest.mark.bulk
@pytest.mark.long
def test_a_nan_dropped_in_the_tail_shrinks_to_513_on_ten_seeds(nanfuzz, device):
    for seed in range(10 if device == "cpu" else 2):
        run = (f"{DATA}/tail.cu:row_max@{device}", "--op", "maxloc", "--stop-on-first")
        (finding,) = nanfuzz.fuzz(*run, status=1, seed=seed, cases=20000)["findings"]
        assert (finding["kind"], finding["shape"]) == ("nan-dropped", [1, 513])
        assert finding["input"] == "shape [1, 513], axis 1: all 0, but x[0, 512] = nan"
    assert nanfuzz.repro(finding).returncode == 1
    assert nanfuzz.repro(finding, "-DFIXED=1").returncode == 0
    nanfuzz.fuzz(*run, "--cflags=-DFIXED=1", status=0)


def run_tour(nanfuzz, root, *options):
    command = [
        root / "fuzz" / "tour",
        nanfuzz.program,
        "--cases",
        "300",
        "--seed",
        "1",
        "--time",
        "5m",
        *options,
    ]
    return subprocess.run(command, cwd=nanfuzz.folder, capture_output=True, text=True)


@pytest.mark.bulk
@pytest.mark.long
def test_the_tour_passes_only_if_each_bug_is_found_and_known(nanfuzz):
    assert run_tour(nanfuzz, ROOT).returncode == 0
    copy = nanfuzz.folder / "copy"
    shutil.copytree(ROOT / "fuzz", copy / "fuzz")
    nanfuzz.write("copy/corpus/known.json", {"findings": []})
    assert run_tour(nanfuzz, copy).returncode == 1
    # Under this contract a slice with a NaN is not judged, so the first two cannot be found.
    blind = nanfuzz.write("blind.json", {"nan": "not-allowed"})
    done = run_tour(nanfuzz, ROOT, "--contract", blind)
    assert done.returncode == 1 and "did not find torch-nan clang-min" in done.stdout


def random_case(rng):
    length = rng.choice(
        [1, 2, 2, 2, 3, 31, 32, 33, 64, 65, rng.randint(1, 600), rng.randint(1, 40000)]
    )
    rows, pool = rng.randint(1, 4), [0, 1, -1, 2, "-0", "nan", "-nan", "inf", "-inf"]
    places = {rng.choice([0, rows * length - 1, rng.randrange(rows * length)]) for _ in range(3)}
    return {
        "op": rng.choice(["min", "min", "minloc", "minloc", "max", "maxloc", "argmax", "argmin"]),
        "dtype": rng.choice(["f32"] * 6 + ["f64", "f16", "bf16", "f8e5m2"]),
        "shape": [rows, length],
        "axes": [rng.choice([0, 1, 1, 1])],
        "fill": rng.choice(pool),
        "set": {str(at): rng.choice(pool) for at in places},
    }


@pytest.mark.gpu
@pytest.mark.parametrize(
    "family",
    [
        "builtin/propagate",
        "builtin/skip",
        *(f"{kind}/{name}" for kind in ("faults", "fixed") for name in HISTORIC),
    ],
)
def test_the_runner_and_the_gpu_give_the_same_verdicts(nanfuzz, family):
    rng = random.Random(1)
    for i in range(2000):
        nanfuzz.write(f"cases/{i}.json", random_case(rng))

    def verdicts(device):
        result = nanfuzz(
            "replay", f"{family}@{device}", "cases", status=int(family.startswith("faults"))
        )
        failed = {
            (f["kind"], f["severity"], path) for f in result["findings"] for path in f["inputs"]
        }
        return (
            [t["judged"] for t in result["targets"]],
            failed,
            [f["got"] for f in result["findings"]],
        )

    on_cpu = verdicts("cpu")
    assert verdicts("cuda") == on_cpu
    print(family, "slices judged:", on_cpu[0], "failing cases:", len(on_cpu[1]))


@pytest.mark.gpu
def test_cub_returns_an_index_out_of_range(nanfuzz):
    result = nanfuzz.fuzz("cub/segmented/argmax", "--dtype", "f32", status=1)
    finding = next(f for f in result["findings"] if f["input"] == "shape [1, 1], axis 1: [-inf]")
    assert (finding["kind"], finding["got"]) == ("index-out-of-range", "-3.4028235e+38 at 1")
    assert "FAIL: index-out-of-range" in nanfuzz.repro(finding).stdout


@pytest.mark.gpu
def test_bench_times_only_what_is_right(nanfuzz):
    run = ("bench", "builtin/propagate", "cub/reduce/max", "faults/whole-tiles", "--shape=4x352")
    result = nanfuzz(*run, "--axes=all", "--axes=0", "--op=max", "--op=maxloc", status=0)
    timed = [(t["target"], t["op"], t["axes"]) for t in result["times"] if t["seconds"] > 0]
    assert ("builtin/propagate", "maxloc", "0") in timed and (
        "cub/reduce/max",
        "max",
        "all",
    ) in timed
    assert ("cub/reduce/max", "max", "0") not in timed
    wrong = nanfuzz("bench", "faults/short-index", "--shape=8x1000000", "--axes=1", status=1)
    assert wrong["findings"] and not wrong["times"]


def test_bench_needs_a_gpu(nanfuzz):
    assert "on a GPU" in nanfuzz("bench", "builtin@cpu", "--shape=8x8", status=3)["error"]
    assert "rank 2" in nanfuzz("bench", "builtin", "--shape=8x8", "--axes=2", status=2)["error"]
