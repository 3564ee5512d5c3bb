"""Where the compiled program is, and how it is to find this Python."""

import os
import sys
from pathlib import Path


def prefix() -> Path:
    """A wheel carries an installation; otherwise this package is in one, in lib/nanfuzz/python."""
    here = Path(__file__).resolve().parent
    return here / "prefix" if (here / "prefix").is_dir() else here.parents[3]


def program() -> Path:
    return prefix() / "bin" / "nanfuzz"


def worker_library() -> Path:
    return prefix() / "lib" / "nanfuzz" / "python-worker.so"


def environment() -> dict[str, str]:
    return {"NANFUZZ_PYTHON": sys.executable, **os.environ}
