"""What orders accesses on the CPU runner: with any one step left out, there is a race."""

import subprocess

import pytest
from conftest import DATA

WAYS = [
    *("last_block", "across_scopes", "last_warp", "named_barriers", "uneven_loop", "early_exit"),
    *("bytes", "cache_operators", "many_readers", "semaphore", "wide_tile", "bulk_copy"),
    *("two_streams", "default_stream", "managed", "pool", "dependent_launch", "large"),
]


@pytest.fixture(scope="module")
def built(prefix, tmp_path_factory):
    folder, programs = tmp_path_factory.mktemp("ordering"), {}

    def build(device):
        if device not in programs:
            runner = [prefix / "lib/nanfuzz/runner/build", "-DNANFUZZ_RACES"]
            options = ["-std=c++17", "-arch=sm_90", DATA / "ordering.cu", "-o", folder / device]
            subprocess.run([*(runner if device == "cpu" else ["nvcc"]), *options], check=True)
            programs[device] = folder / device
        return programs[device]

    return build


def run(program, way, omitted, schedule=0):
    command = [program, way, str(omitted), str(schedule)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("way", WAYS)
def test_each_step_is_needed_and_together_they_are_enough(built, way):
    schedules = range(1 if way == "large" else 8)
    for schedule in schedules:
        whole = run(built("cpu"), way, 0, schedule)
        assert whole.returncode == 0, (schedule, whole.stderr)
    fault = "divergent code" if way == "uneven_loop" else "a race, on the write"
    for omitted in range(1, int(whole.stdout) + 1):
        assert any(fault in run(built("cpu"), way, omitted, k).stderr for k in schedules), omitted


@pytest.mark.gpu
def test_each_way_works_on_a_gpu(built):
    assert [way for way in WAYS if run(built("cuda"), way, 0).returncode] == []
