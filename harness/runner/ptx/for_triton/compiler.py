"""Makes libraries: of a kernel's PTX, and in a repro, of the runner itself."""

import functools
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import triton

from for_triton.errors import UnmodelledError

PTX = Path(__file__).resolve().parent.parent
OPTIONS = "-std=gnu11 -w -O1 -fno-strict-aliasing -fwrapv -ffp-contract=off -fno-math-errno"
LIBRARY = ["-shared", "-fPIC", "-fno-plt", f"-I{PTX / 'runtime'}"]
LOADER = "nf_load_unit"


def run(*command: str | Path, given: str = "") -> str:
    try:
        done = subprocess.run(command, input=given, capture_output=True, text=True)
    except OSError as error:
        raise UnmodelledError(f"Triton without a C compiler ({error})") from None
    if done.returncode:
        raise UnmodelledError(f"this kernel: {done.stderr.strip()[-1000:]}")
    return done.stdout


@functools.cache
def sources_hash() -> bytes:
    files = sorted(PTX.parent.glob("*.[ch]")) + sorted(PTX.glob("*/*.[ch]"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).digest()


def cached(name: str, arguments: list[str | Path], ptx: str = "") -> Path:
    """Compiles into Triton's own cache, unless it is there."""
    folder = triton.runtime.cache.get_cache_manager(
        hashlib.sha256(sources_hash() + ptx.encode()).hexdigest()
    )
    if not (path := folder.get_file(name)):
        with tempfile.TemporaryDirectory() as work:
            made, compiler = Path(work, name), shutil.which("clang") or "cc"
            text = run(translator(), LOADER, "", given=ptx) if ptx else ""
            run(compiler, *OPTIONS.split(), *arguments, "-o", made, "-lm", given=text)
            path = folder.put(made.read_bytes(), name)
    os.chmod(path, 0o755)
    return Path(path)


def translator() -> Path:
    built = PTX / "bin" / "translate"
    return built if built.exists() else cached("translate", [*PTX.glob("translate/*.c")])


def runner_library() -> Path:
    shared = [PTX.parent / f"{name}.c" for name in ("block", "grid", "fiber")]
    return cached("runner.so", [*LIBRARY, *PTX.glob("runtime/*.c"), *shared])


def with_users_lines(ptx: str) -> str:
    """Triton gives the line in its own library, and the callers only in a comment."""
    files = re.findall(r'^\s*\.file\s+(\d+) "(.*)"', ptx, re.MULTILINE)
    own = {Path(path).name: n for n, path in files if not path.startswith(triton.__path__[0])}

    def innermost(match: re.Match[str]) -> str:
        places = re.findall(r"(?:// |@\[ )(?:[^@]*/)?([^@/]+?):(\d+):(\d+)", match[0])
        moved = (
            f".loc {own[name]} {line} {column}" for name, line, column in places if name in own
        )
        return next(moved, match[0])

    return re.sub(r"\.loc\s.*", innermost, ptx)


def kernel_library(ptx: str) -> Path:
    return cached("kernel.so", [*LIBRARY, "-x", "c", "-"], with_users_lines(ptx))
