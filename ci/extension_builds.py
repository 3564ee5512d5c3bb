"""Builds extensions in halves and whole, and compares the PTX of each kernel.

The arguments are Python files that load a CUDA extension, such as solutions to KernelBench. Fails
if a kernel differs, or if the halves compile where the whole file does not.
"""

import argparse
import re
import runpy
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "build/lib/nanfuzz/runner"))
from for_torch import extensions, halves  # noqa: E402
from for_torch.errors import BuildError  # noqa: E402


class LoadedError(Exception):
    pass


def extension_of(file: Path) -> Any:
    def stop(extension: Any) -> Path:
        raise LoadedError(extension)

    vars(extensions)["build"] = stop
    try:
        runpy.run_path(str(file))
    except LoadedError as loaded:
        return loaded.args[0]
    except Exception:
        return None
    return None


def kernels_in(e: Any, sources: list[Path]) -> list[str]:
    """Their code, with no names: those of static kernels differ, as do the numbers in labels."""
    found = []
    for source in sources:
        command = [extensions.nvcc(), "-ptx", *extensions.cuda_options(e), str(source), "-o", "-"]
        text = re.sub(
            r"\b_Z\w+|(?<=\$L__BB)\d+|(?<=__local_depot)\d+|//.*|(?<=callseq )\d+",
            "",
            extensions.run_compiler(*command),
        )
        found += re.findall(r"(?ms)\.entry .*?^\}", text)
    return [kernel for kernel in found if not re.search(r"\(\s*\)\s*\{\s*ret;\s*\}", kernel)]


def compare(file: Path) -> tuple[str, float]:
    e = extension_of(file)
    if not e or not any(map(extensions.is_cuda, e.sources)):
        return "no CUDA extension", 0
    with tempfile.TemporaryDirectory() as folder:
        start = time.monotonic()
        try:
            extensions.build_in_halves(e, Path(folder))
        except (halves.CannotSplitError, BuildError):
            return "built whole", 0
        seconds = time.monotonic() - start
        quick = kernels_in(e, sorted(Path(folder).glob("*.cu")))
    try:
        whole = kernels_in(e, list(filter(extensions.is_cuda, e.sources)))
    except BuildError:
        return "WRONGLY ACCEPTED", seconds
    return "same PTX" if quick and sorted(quick) == sorted(whole) else "DIFFERENT", seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    files = parser.parse_args().files
    extensions.take_over_builds()
    ends: Counter[str] = Counter()
    for file in files:
        end, seconds = compare(file)
        ends[end] += 1
        print(f"{end:18} {seconds:5.1f} s  {file}", flush=True)
    print(dict(ends))
    return int(bool(ends["DIFFERENT"] or ends["WRONGLY ACCEPTED"]) or not ends["same PTX"])


if __name__ == "__main__":
    sys.exit(main())
