"""Where the compiled program is, and how it is to find this Python."""

import os
import sys
from pathlib import Path


def program() -> Path:
    """A wheel carries an installation; otherwise this package is in one, in lib/nanfuzz/python."""
    here = Path(__file__).resolve().parent
    prefix = here / "prefix" if (here / "prefix").is_dir() else here.parents[3]
    return prefix / "bin" / "nanfuzz"


def environment() -> dict[str, str]:
    return {"NANFUZZ_PYTHON": sys.executable, **os.environ}
