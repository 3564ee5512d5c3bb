import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "tests" / "data"
# Python targets, and their repros, run under the python3 on PATH.
os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
os.environ.pop("PYTEST_ADDOPTS", None)  # ours are read by now, and some tests run another pytest


def pytest_addoption(parser):
    parser.addoption("--sanitized", action="store_true", help="skip the bulk tests")
    parser.addoption("--long", action="store_true", help="run the long tests too")
    parser.addoption("--prefix", default=ROOT / "build", help="a build tree or an installation")
    parser.addoption("--build-cache", help="a folder that several runs of pytest share")
    parser.addoption("--need-gpu", action="store_true", help="fail, not skip, without a GPU")


class Nanfuzz:
    """Runs the command in a folder of its own."""

    def __init__(self, prefix, folder):
        self.prefix = prefix
        self.program = prefix / "bin" / "nanfuzz"
        self.folder = folder

    def text(self, *args, env=None, timeout=300):
        return subprocess.run(
            [self.program, *map(str, args)],
            cwd=self.folder,
            capture_output=True,
            text=True,
            errors="replace",
            env={**os.environ, **(env or {})},
            timeout=timeout,
        )

    def __call__(self, *args, status, env=None):
        done = self.text(*args, "--json", env=env)
        assert done.returncode == status, done.stderr
        assert "Sanitizer" not in done.stderr or "--sanitize" in args or "segfaults" in str(args), (
            done.stderr
        )
        return json.loads(done.stdout)

    def fuzz(self, *args, status, cases=3000, seed=1):
        return self("fuzz", *args, "--cases", cases, "--seed", seed, status=status)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            content = json.dumps({"format": 1, **content})
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def case(self, finding):
        return json.loads((self.folder / finding["case"]).read_text())

    def repro(self, finding, flags=""):
        """Runs the first line of a repro, in a copy of its folder."""
        source = self.folder / finding["repro"]
        folder = self.folder / "elsewhere" / finding["id"]
        shutil.copytree(source.parent, folder, dirs_exist_ok=True)
        command = source.read_text().splitlines()[0].split(" ", 1)[1]
        build, _, run = command.rpartition(" && ")
        if build:
            subprocess.run(f"{build} {flags}", shell=True, cwd=folder, check=True)
        done = subprocess.run(
            run, shell=True, cwd=folder, capture_output=True, text=True, timeout=300
        )
        assert finding["kind"] == "error" or "Traceback" not in done.stderr, done.stderr
        return done


@pytest.fixture(scope="session")
def prefix(request):
    return Path(request.config.getoption("--prefix")).resolve()


@pytest.fixture
def nanfuzz(prefix, tmp_path):
    return Nanfuzz(prefix, tmp_path)


@pytest.fixture(scope="session", autouse=True)
def own_cache(request, tmp_path_factory):
    cache = request.config.getoption("--build-cache") or tmp_path_factory.mktemp("cache")
    os.environ["NANFUZZ_CACHE"] = str(cache)


@pytest.fixture(scope="session")
def gpu_problem(prefix, tmp_path_factory):
    """Why the GPU cannot be used, or None."""
    runner = Nanfuzz(prefix, tmp_path_factory.mktemp("probe"))
    return runner("targets", "fixed/torch-nan@cuda", status=0)["targets"][0].get("reason")


@pytest.fixture(autouse=True)
def skip_without_gpu(request):
    if request.node.get_closest_marker("gpu") and (
        problem := request.getfixturevalue("gpu_problem")
    ):
        (pytest.fail if request.config.getoption("--need-gpu") else pytest.skip)(problem)


@pytest.fixture(autouse=True)
def skip_bulk_under_sanitizers(request):
    if request.node.get_closest_marker("bulk") and request.config.getoption("--sanitized"):
        pytest.skip("it repeats what other tests run, at length; the release preset runs it")


@pytest.fixture(autouse=True)
def skip_long(request):
    if request.node.get_closest_marker("long") and not request.config.getoption("--long"):
        pytest.skip("it is long; `ci/test --long` runs it")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return request.param


def kinds(result):
    return {finding["kind"] for finding in result["findings"]}


def of_kind(result, kind):
    """The first finding of a kind, or else one that a failure of that kind was merged into."""
    findings = sorted(result["findings"], key=lambda finding: finding["kind"] != kind)
    return next(finding for finding in findings if kind in finding["kinds"])


def planted_on_a_gpu(length=0, at=0, other=-1):
    """The two ways to name data/planted.cu with a fault."""
    file, fault = DATA / "planted.cu", f"{length}, {at}, {other}"
    call = f"--call=planted<<<rows, 32>>>(x, n, value, index, {fault})"
    return {"function": [f"{file}:launch<{fault}>@cuda"], "call": [f"{file}@cuda", call]}
