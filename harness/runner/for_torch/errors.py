"""Tells the stand-ins' failures from the user's."""

import re
import traceback
from pathlib import Path


class LaunchError(ValueError):
    """CUDA would refuse the launch too."""


class BuildError(RuntimeError):
    """The compiler refuses the user's source."""


class UnmodelledError(BaseException):
    """What the CPU runner cannot model. Not an Exception, so the user's fallbacks miss it."""


class StandIn:
    """Stands in for an object of PyTorch's or Triton's. What it lacks is not the user's error."""


def is_gap(error: BaseException) -> bool:
    """Whether it comes of what the stand-ins lack, and would not be raised on a GPU."""
    if isinstance(error, AttributeError) and isinstance(error.obj, StandIn):
        return True
    files = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, LaunchError | BuildError) or not files:
        return False
    return (
        Path(files[-1]).parent == Path(__file__).parent
        or "/torch/cuda/" in files[-1]
        or bool(re.search(r"NVIDIA driver|driver version|No CUDA GPUs|ATen_cuda", str(error)))
    )
