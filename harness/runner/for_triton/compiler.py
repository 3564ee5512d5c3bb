"""Builds shared libraries: from a kernel's PTX, and in a repro, from the CPU runner's source."""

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

RUNNER = Path(__file__).resolve().parent.parent
OPTIONS = "-std=gnu11 -w -O1 -fno-strict-aliasing -fwrapv -ffp-contract=off -fno-math-errno"
LIBRARY = ["-shared", "-fPIC", "-fno-plt", f"-I{RUNNER / 'runtime'}"]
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
    files = sorted(RUNNER.glob("*.[ch]")) + sorted(RUNNER.glob("*/*.[ch]"))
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
    built = RUNNER / "bin" / "translate"
    return built if built.exists() else cached("translate", [*RUNNER.glob("translate/*.c")])


def runner_library() -> Path:
    return cached("runner.so", [*LIBRARY, *RUNNER.glob("runtime/*.c"), *RUNNER.glob("*.c")])


def with_whole_statements(ptx: str) -> str:
    """Triton 3.9 counts the lines of its own inline assembly as if they were the user's."""

    def first_only(block: re.Match[str]) -> str:
        head, found, rest = block[0].partition(".loc")
        return head + found + re.sub(r"\.loc\s.*", "", rest)

    return re.sub(r"(?s)// begin inline asm.*?// end inline asm", first_only, ptx)


def with_users_lines(ptx: str) -> str:
    """Triton gives the line in its own library, and the callers in a comment or as inlined_at."""
    files = re.findall(r'^\s*\.file\s+(\d+) "(.*)"', ptx, re.MULTILINE)
    own = {Path(path).name: n for n, path in files if not path.startswith(triton.__path__[0])}
    moved: dict[str, str] = {}

    def innermost(match: re.Match[str]) -> str:
        places = re.findall(r"(?:// |@\[ )(?:[^@]*/)?([^@/]+?):(\d+):(\d+)", match[0])
        found = [
            f".loc {own[name]} {line} {column}" for name, line, column in places if name in own
        ]
        found += [
            moved[at] for at in re.findall(r"inlined_at (\d+ \d+ \d+)", match[0]) if at in moved
        ]
        moved[match[1]] = found[0] if found else match[0]
        return moved[match[1]]

    return re.sub(r"\.loc\s+(\d+ \d+ \d+).*", innermost, ptx)


def with_any_store_winning(ptx: str) -> str:
    """Shared memory is the compiler's, which lets each warp that holds a result store it.

    Two volatile stores are no race; one and a plain read still are.
    """
    return re.sub(r"\bst\.shared\b", "st.volatile.shared", ptx)


def kernel_library(ptx: str) -> Path:
    ptx = with_any_store_winning(with_users_lines(with_whole_statements(ptx)))
    return cached("kernel.so", [*LIBRARY, "-x", "c", "-"], ptx)
