"""Imports one module of kernels from a package whose other parts need a whole serving stack."""

import importlib
import os
import sys
import types
from pathlib import Path
from typing import Any

import triton  # noqa: F401 (functions that use this need CUDA tensors)


def import_alone(name: str) -> Any:
    """Its packages are there, but their __init__.py is not run."""
    parts = name.split(".")
    for count in range(1, len(parts)):
        package = types.ModuleType(".".join(parts[:count]))
        package.__path__ = [str(Path(os.environ["PYTHONPATH"], *parts[:count]))]
        sys.modules.setdefault(package.__name__, package)
    return importlib.import_module(name)


def stand_in(name: str, **members: Any) -> None:
    sys.modules[name] = types.ModuleType(name)
    vars(sys.modules[name]).update(members)
