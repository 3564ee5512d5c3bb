"""Runs compilers, and keeps what they make in nanfuzz's cache."""

import contextlib
import fcntl
import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from for_torch.errors import UnmodelledError

RUNNER = Path(__file__).resolve().parent.parent
C_OPTIONS = "-std=gnu11 -w -O1 -fno-strict-aliasing -fwrapv -ffp-contract=off -fno-math-errno"
LIBRARY = ["-shared", "-fPIC", "-fno-plt", f"-I{RUNNER / 'runtime'}"]
MOST_IDLE_SECONDS = 14 * 24 * 3600
Word = str | Path


@contextlib.contextmanager
def on_stderr(what: str) -> Iterator[None]:
    sys.stderr.write(f"compiling {what}\n" * bool(what))
    yield


# It is given no text for a build that is not worth a word.
while_compiling: Callable[[str], contextlib.AbstractContextManager[None]] = on_stderr


def attempt(*command: Word, given: str = "") -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, input=given, capture_output=True, text=True, errors="replace", check=False
        )
    except OSError as error:
        raise UnmodelledError(f"PyTorch's CUDA code without {command[0]} ({error})") from None


def run(*command: Word, given: str = "") -> str:
    done = attempt(*command, given=given)
    if done.returncode:
        raise UnmodelledError(f"this code: {done.stderr.strip()[-1000:]}")
    return done.stdout


def c_compiler() -> str:
    return shutil.which("clang") or "cc"


def cxx_compiler() -> str:
    return shutil.which("clang++") or "c++"


def digest(paths: Iterable[Word]) -> str:
    files = [Path(path) for path in paths]
    contents = [file.read_bytes() if file.is_file() else None for file in files]
    return hashlib.sha256(repr(contents).encode()).hexdigest()


@functools.cache
def own_digest() -> str:
    files = [path for path in RUNNER.rglob("*") if not {"bin", "__pycache__"} & {*path.parts[-2:]}]
    return digest(sorted(files))


@functools.cache
def scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


def cache_folder() -> Path:
    own = os.environ.get("NANFUZZ_CACHE")
    shared = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nanfuzz")
    return Path(shared if own is None else own or scratch().name, "torch-1").resolve()


def is_fresh(folder: Path) -> bool:
    with contextlib.suppress(OSError, ValueError):
        paths, recorded = json.loads((folder / "read.json").read_text())
        return bool(digest(paths) == recorded)
    return False


def drop_idle_builds() -> None:
    for folder in cache_folder().iterdir():
        with contextlib.suppress(OSError):
            if time.time() - folder.stat().st_mtime > MOST_IDLE_SECONDS:
                shutil.rmtree(folder)


def cached(what: str, key: object, make: Callable[[Path], list[str] | None]) -> Path:
    """The folder that `make` has filled. It returns the files that it read beyond the key's."""
    folder = cache_folder() / hashlib.sha256(repr(key).encode()).hexdigest()[:24]
    folder.mkdir(parents=True, exist_ok=True)
    os.utime(folder)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not is_fresh(folder):
            drop_idle_builds()
            (folder / "read.json").unlink(missing_ok=True)
            with while_compiling(what):
                paths = make(folder) or []
            (folder / "read.json").write_text(json.dumps([paths, digest(paths)]))
    return folder


def from_c(what: str, arguments: list[Word], key: str = "", text: Callable[[], str] = str) -> Path:
    def make(folder: Path) -> None:
        options = [*C_OPTIONS.split(), *arguments, "-o", folder / "made", "-lm"]
        run(c_compiler(), *options, given=text())

    return cached(what, (own_digest(), what, key), make) / "made"


def translator() -> Path:
    built = RUNNER / "bin" / "translate"
    return built if built.exists() else from_c("the translator", [*RUNNER.glob("translate/*.c")])


def runner_library() -> Path:
    return from_c("the CPU runner", [*LIBRARY, *RUNNER.glob("runtime/*.c"), *RUNNER.glob("*.c")])
