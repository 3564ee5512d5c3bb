"""The example projects pass as they are, away from the checkout, and fail with a planted fault."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, Nanfuzz

pytestmark = pytest.mark.bulk


def copy(example: str, nanfuzz: Nanfuzz) -> Path:
    left_by_a_user = shutil.ignore_patterns("build", "nanfuzz-out")
    return shutil.copytree(
        ROOT / "examples" / example, nanfuzz.folder / example, ignore=left_by_a_user
    )


def run(
    folder: Path, *command: str | Path, status: int = 0, env: dict[str, str] | None = None
) -> str:
    done = subprocess.run(
        command, cwd=folder, env={**os.environ, **(env or {})}, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def cut(path: Path, text: str) -> None:
    source = path.read_text()
    assert source.count(text) == 1
    path.write_text(source.replace(text, ""))


def test_cmake(nanfuzz: Nanfuzz) -> None:
    prefix, project = nanfuzz.folder / "prefix", copy("cmake", nanfuzz)
    run(project, "cmake", "--install", nanfuzz.prefix, "--prefix", prefix)
    run(project, "cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run(project, "cmake", "--build", "build")
    ctest = ("ctest", "--test-dir", "build", "--output-on-failure")
    assert "0 tests failed out of 2" in run(project, *ctest)

    cut(project / "src/rows.c", " || (isnan(x) && !isnan(best))")
    log = run(project, *ctest, status=8)
    assert "2 tests failed out of 2" in log and log.count(": [0, nan]\n") == 2
    assert list(project.glob("build/nanfuzz-out/findings/*/repro.c"))


def pytest_in(project: Path, nanfuzz: Nanfuzz, status: int) -> str:
    env = {
        "PYTHONPATH": str(nanfuzz.prefix / "lib/nanfuzz/python"),
        "TORCH_EXTENSIONS_DIR": str(nanfuzz.folder / "extensions"),
    }
    command = (sys.executable, "-m", "pytest", "-c", os.devnull, "--rootdir=.", "--confcutdir=.")
    return run(project, *command, status=status, env=env)


@pytest.mark.long
def test_pytorch(nanfuzz: Nanfuzz) -> None:
    assert "1 passed" in pytest_in(copy("pytorch-cpu", nanfuzz), nanfuzz, status=0)


@pytest.mark.long
def test_pytorch_with_a_fault(nanfuzz: Nanfuzz) -> None:
    project = copy("pytorch-cpu", nanfuzz)
    cut(project / "row_max.cpp", " || std::isnan(element)")
    log = pytest_in(project, nanfuzz, status=1)
    assert "FindingsError" in log and "nan-dropped" in log and "[nan]" in log
