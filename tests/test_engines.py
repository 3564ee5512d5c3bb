"""AFL++, the shared queue, feedback, and the in-process library."""

import subprocess

import pytest
from conftest import DATA, ROOT, kinds

TAIL = (f"{DATA}/tail.cu:row_max@cpu", "--op", "maxloc")


def test_afl_finds_and_minimizes(nanfuzz):
    result = nanfuzz.fuzz(*TAIL, "--engine=afl", "--stop-on-first", status=1, cases=20000)
    assert result["findings"][0]["shape"] == [1, 513]


def test_each_engine_takes_up_what_the_other_found(nanfuzz):
    # A run with a seed and a count would not resume.
    run = ("fuzz", "builtin/skip@cpu", "--cases=1000", "--max-bytes=16K")
    for first, second in (("afl", "libfuzzer"), ("libfuzzer", "afl")):
        imported = [
            nanfuzz(*run, "--engine", engine, "--out", first, status=0)["targets"][0]["imported"]
            for engine in (first, second)
        ]
        assert imported[0] == 0 and imported[1] > 10
    # In one run they trade too. How much depends on which is ahead; alone, each took none.
    together = nanfuzz(*run, "--engine=libfuzzer,afl", "--jobs=2", "--seed=1", status=0)
    assert together["targets"][0]["imported"] > 0


def test_a_threshold_between_launch_shapes_is_found_exactly(nanfuzz, device):
    run = (
        f"{ROOT}/ci/bench/deep.cu:at_a_threshold@{device}",
        "--op=maxloc",
        "--rows=1",
        "--length=1:60000",
    )
    finding = nanfuzz.fuzz(*run, "--stop-on-first", status=1, cases=3000)["findings"][0]
    assert finding["shape"] == [1, 23417]
    assert not kinds(nanfuzz.fuzz(*run, "--feedback=none", status=0, cases=3000))


def test_a_length_at_which_the_grid_gains_a_block_is_found(nanfuzz, device):
    target = f"{ROOT}/ci/bench/deep.cu:in_a_last_block@{device}"
    run = (target, "--op=maxloc", "--rows=1", "--length=1:60000")
    # 3,000 cases find it on only two seeds of three.
    finding = nanfuzz.fuzz(*run, "--stop-on-first", status=1, cases=12000)["findings"][0]
    assert finding["shape"][1] % 1237 == 1
    assert not kinds(nanfuzz.fuzz(*run, "--feedback=none", status=0, cases=12000))


def test_the_inprocess_library_makes_a_plain_libfuzzer_target(nanfuzz):
    def run(name):
        source = (DATA / "hostile.c").read_text().split("static const nf_target targets")[0]
        nanfuzz.write(
            "one.c",
            f"{source}static const nf_target targets[] = {{TARGET({name})}};\nNF_PLUGIN(targets)",
        )
        libraries = f"{nanfuzz.prefix}/lib/libnanfuzz_inprocess.a -ljansson -lxxhash -lm"
        flags = f"-O1 -fsanitize=fuzzer,address,undefined -I{nanfuzz.prefix}/lib/nanfuzz/include"
        build = f"clang {flags} one.c {libraries} -o fuzzer"
        subprocess.run(build.split(), cwd=nanfuzz.folder, check=True)
        return subprocess.run(
            ["./fuzzer", "-runs=3000", "-seed=1"],
            cwd=nanfuzz.folder,
            capture_output=True,
            text=True,
        )

    assert run("right").returncode == 0
    done = run("overruns")
    assert done.returncode != 0 and "violation write-outside" in done.stderr
    case = done.stderr.split("`nanfuzz minimize`:\n")[1].split("\n}\n")[0] + "}"
    assert nanfuzz("minimize", "one.c", nanfuzz.write("case.json", case), status=1)["findings"][0][
        "shape"
    ] == [1, 7]


@pytest.mark.bulk
def test_the_inprocess_library_takes_a_cuda_plugin(nanfuzz):
    home = nanfuzz.prefix / "lib/nanfuzz"
    build = [home / "runner/build", "--with", "clang++", "-fsanitize=fuzzer,address"]
    inputs = [f"-I{home}/include", ROOT / "kernels/faults/historic.cu"]
    libraries = [nanfuzz.prefix / "lib/libnanfuzz_inprocess.a", "-ljansson", "-lxxhash", "-lm"]
    subprocess.run([*build, *inputs, *libraries, "-o", "fuzzer"], cwd=nanfuzz.folder, check=True)
    run = ["./fuzzer", "-runs=3000", "-seed=1"]
    done = subprocess.run(run, cwd=nanfuzz.folder, capture_output=True, text=True)
    assert done.returncode != 0 and "The case, for `nanfuzz minimize`" in done.stderr, done.stderr
