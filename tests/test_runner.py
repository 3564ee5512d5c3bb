"""What the CPU runner models, enforces and refuses."""

import json
import subprocess

import pytest
from conftest import DATA, of_kind


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("programs")


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("idioms", 14000),
        ("semantics", 3000),
        ("runtime_calls", 140),
        pytest.param("libraries", 500, marks=pytest.mark.long),
    ],
)
def test_programs_that_check_themselves(prefix, folder, device, name, least):
    build = [prefix / "lib/nanfuzz/runner/build"] if device == "cpu" else ["nvcc"]
    program = folder / f"{name}-{device}"
    subprocess.run(
        [*build, "-std=c++17", "-arch=sm_90", DATA / f"{name}.cu", "-o", program], check=True
    )
    for seed in range(4):  # the seed is the number of arguments
        done = subprocess.run([program, *"x" * seed], capture_output=True, text=True, timeout=120)
        assert done.returncode == 0 and " 0 failed" in done.stdout, done.stdout + done.stderr
        assert int(done.stdout.splitlines()[-1].split()[0]) > least


def test_an_older_architecture_has_its_own_limits(prefix, folder):
    build = [prefix / "lib/nanfuzz/runner/build", "-gencode=arch=compute_75,code=sm_86"]
    subprocess.run([*build, DATA / "runtime_calls.cu", "-o", folder / "turing"], check=True)
    assert subprocess.run(folder / "turing").returncode == 0


def misuse(nanfuzz, which, *options, status):
    for schedule in range(12):
        case = {"op": "max", "dtype": "f32", "shape": [1, which], "axes": [1], "fill": 3}
        nanfuzz.write(f"cases/{schedule}.json", case | {"schedule": schedule})
    call = "--call=run(x, n, value, (float *)scratch)"
    run = (f"{DATA}/misuse.cu@cpu", "cases", call, "--length", which, "--rows=1", *options)
    return nanfuzz("replay", *run, status=status)


@pytest.mark.parametrize(
    ("which", "kind", "text"),
    [
        (2, "unwritten-output", "invalid argument"),
        (3, "unwritten-output", "invalid"),
        (4, "unwritten-output", "invalid argument"),
        (5, "crash", "misaligned address: a read of 4 bytes"),
        (6, "crash", "a write outside a __shared__"),
        (8, "crash", "a write at byte 128 of an allocation of 128, at"),
        (9, "read-outside", "misuse.cu:"),
        (10, "crash", "memory that was freed"),
        (11, "crash", "a read of host memory"),
        (12, "crash", "deadlock"),
        (13, "race", "misuse.cu:"),
        (18, "crash", "misuse.cu:"),
        (19, "crash", "killed by signal"),
        (20, "crash", "mask leaves it out"),
        (21, "crash", "a write"),
    ],
)
def test_misuse_is_a_finding(nanfuzz, which, kind, text):
    assert text in of_kind(misuse(nanfuzz, which, status=1), kind)["got"]


@pytest.mark.parametrize("which", [1, 7, 14, 15])
def test_what_a_gpu_lets_pass_is_none(nanfuzz, which):
    assert misuse(nanfuzz, which, status=0)["slices"] == 12


@pytest.mark.long
def test_a_discarded_read_outside_shared_memory_needs_sanitize(nanfuzz):
    (finding,) = misuse(nanfuzz, 7, "--sanitize", status=1)["findings"]
    assert "illegal memory access: a read" in finding["got"]
    assert "illegal memory access: a read" in nanfuzz.repro(finding).stderr


def test_a_repro_keeps_its_schedule(nanfuzz):
    finding = of_kind(misuse(nanfuzz, 13, "--races=none", status=1), "wrong-value")
    assert nanfuzz.case(finding)["schedule"] and nanfuzz.repro(finding).returncode == 1


@pytest.mark.parametrize(("which", "name"), [(16, "pmevent"), (17, "cudaGraphCreate")])
def test_what_is_not_modelled_is_named_and_is_no_finding(nanfuzz, which, name):
    result = misuse(nanfuzz, which, status=3)
    assert name in result["error"] and result["findings"] == []


def test_fast_math_flushes_as_on_a_gpu(nanfuzz, device):
    nanfuzz.write("k.cu", "__global__ void k(const float *x, float *v) { *v = fmaxf(x[0], x[1]); }")
    case = {"op": "max", "dtype": "f32", "shape": [1, 2], "axes": [1], "fill": 1e-40}
    run = (f"k.cu@{device}", nanfuzz.write("c.json", case), "--call=k<<<1, 1>>>(x, value)")
    result = nanfuzz("replay", *run, "--length=2", "--rows=1", "--cflags=--use_fast_math", status=1)
    assert result["findings"][0]["got"] == "0"


def test_the_number_of_multiprocessors_can_be_chosen(nanfuzz):
    nanfuzz.write("k.cu", "__global__ void k(float *v) { *v = gridDim.x; }")
    call = (
        "cudaDeviceProp p; cudaGetDeviceProperties(&p, 0); k<<<p.multiProcessorCount, 1>>>(value)"
    )
    case = nanfuzz.write(
        "c.json", {"op": "max", "dtype": "f32", "shape": [1, 1], "axes": [1], "fill": 132}
    )
    flags = "--cflags=-DNANFUZZ_MULTIPROCESSORS=132"
    nanfuzz("replay", "k.cu@cpu", case, "--call", call, flags, "--races=none", status=0)


def test_with_no_nvcc_it_gives_the_command_that_installs_it(nanfuzz):
    run = (f"{DATA}/tail.cu:row_max@cpu", "--op=maxloc")
    error = nanfuzz("fuzz", *run, status=3, env={"NANFUZZ_NVCC": ""})["error"]
    assert error.splitlines()[-1].strip().startswith("pip install 'cuda-toolkit[nvcc,")


@pytest.mark.long
def test_cub_with_no_gpu(nanfuzz):
    result = nanfuzz.fuzz(
        "cub/segmented/argmax@cpu", "--dtype=f32", "--max-bytes=4K", status=1, cases=300
    )
    finding = next(f for f in result["findings"] if f["input"] == "shape [1, 1], axis 1: [-inf]")
    assert (finding["kind"], finding["got"]) == ("index-out-of-range", "-3.4028235e+38 at 1")


def test_edges_reach_the_engine(nanfuzz):
    run = (f"{DATA}/tail.cu:row_max@cpu", "--op=maxloc", "--length=1:500", "--rows=1:9", "--out")
    for feedback in ("none", "edges"):
        nanfuzz.fuzz(*run, feedback, "--feedback", feedback, status=0, cases=500)
    blind, guided = (
        len(list(nanfuzz.folder.glob(f"{f}/**/queue/**/*"))) for f in ("none", "edges")
    )
    assert guided > blind


@pytest.mark.gpu
@pytest.mark.long
@pytest.mark.parametrize("family", ["cub", "thrust", "cuda", "builtin", "fixed"])
def test_the_quick_suite_finds_the_same_as_on_a_gpu(nanfuzz, family):
    def outcome(device):
        done = nanfuzz.text(
            "conform",
            f"{family}@{device}",
            "--level=quick",
            "--json",
            "--out",
            device,
            timeout=7200,
        )
        result = json.loads(done.stdout)
        shown = ("target", "kind", "severity", "input", "got")
        return (
            done.returncode,
            result["slices"],
            sorted([f[key] for key in shown] for f in result["findings"]),
        )

    on_the_runner = outcome("cpu")
    assert outcome("cuda") == on_the_runner and on_the_runner[1]
    print(family, "slices:", on_the_runner[1], "findings:", len(on_the_runner[2]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"", 'expected ".version"'),
        (b".version 9.0\n.target sm_90\n.address_size 64\n.entry k() { mov.u32 %r1, ", "line 4"),
        (b".version 9.0\n.target sm_90\n.address_size 64\n.entry k() " + b"{" * 100000, "deep"),
        (b".version 9.0\0", "NUL"),
    ],
    ids=["empty", "cut", "deep", "binary"],
)
def test_ptx_that_cannot_be_parsed(prefix, text, message):
    translate = prefix / "lib/nanfuzz/runner/bin/translate"
    done = subprocess.run([translate, "load", "toolkit"], input=text, capture_output=True)
    assert done.returncode == 3 and message in done.stderr.decode()
