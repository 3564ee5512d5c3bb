"""The wheel and the installed tree, away from the checkout."""

import os
import shutil
import subprocess
import sys

import pytest
from conftest import DATA, ROOT, Nanfuzz

PROJECT = """
cmake_minimum_required(VERSION 3.21)
project(mine C)
find_package(nanfuzz 0.1 REQUIRED)
add_library(mine MODULE plugin.c)
target_link_libraries(mine PRIVATE nanfuzz::target)
enable_testing()
add_test(NAME fuzz COMMAND nanfuzz::nanfuzz fuzz $<TARGET_FILE:mine>/right --cases 100)
"""


def run(nanfuzz, *command, **options):
    done = subprocess.run(command, cwd=nanfuzz.folder, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def fuzzes_python_and_c(installed, env=None):
    mine = installed.write(
        "mine.py", "import numpy\ndef f(x, axis): return numpy.fmax.reduce(x, axis)"
    )
    options = ("--cases=300", "--seed=1", "--max-bytes=4K")
    assert installed("fuzz", f"{mine}:f", "--op=max", *options, status=1, env=env)["findings"]
    assert installed("fuzz", f"{DATA}/rows.c:right", "--op=maxloc", *options, status=0, env=env)[
        "slices"
    ]


@pytest.mark.long
def test_a_wheel_in_a_new_environment(nanfuzz):
    run(nanfuzz, sys.executable, "-m", "venv", "env")
    run(
        nanfuzz,
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--no-deps",
        ROOT,
        env={**os.environ, "CC": "clang", "CXX": "clang++"},
    )
    run(nanfuzz, "env/bin/pip", "install", "--no-compile", *nanfuzz.folder.glob("nanfuzz-*.whl"))
    # The environment's Python is not on this PATH, and must be found all the same.
    fuzzes_python_and_c(Nanfuzz(nanfuzz.folder / "env", nanfuzz.folder), {"PATH": "/usr/bin:/bin"})
    check = (
        "import nanfuzz; print(nanfuzz.check(lambda x, a: x.max(a), op='max', cases=50)['cases'])"
    )
    assert run(nanfuzz, "env/bin/python", "-c", check) == "50\n"


def test_a_plugin_builds_against_the_installed_tree(nanfuzz):
    run(nanfuzz, "cmake", "--install", nanfuzz.prefix, "--prefix", "tree")
    fuzzes_python_and_c(Nanfuzz(nanfuzz.folder / "tree", nanfuzz.folder))
    nanfuzz.write("mine/CMakeLists.txt", PROJECT)
    shutil.copy(DATA / "plugin.c", nanfuzz.folder / "mine")
    run(nanfuzz, "cmake", "-S", "mine", "-B", "built", f"-DCMAKE_PREFIX_PATH={nanfuzz.folder}/tree")
    run(nanfuzz, "cmake", "--build", "built")
    assert "100% tests passed" in run(nanfuzz, "ctest", "--test-dir", "built")
