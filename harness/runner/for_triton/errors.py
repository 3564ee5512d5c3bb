"""Tells the stand-ins' failures from the user's."""

import re
import traceback
from pathlib import Path


class LaunchError(ValueError):
    """CUDA would refuse the launch too."""


class UnmodelledError(BaseException):
    """What the CPU runner cannot model. Not an Exception, so the user's fallbacks miss it."""


def is_gap(error: BaseException) -> bool:
    """Whether it comes of what the stand-ins lack, and would not be raised on a GPU."""
    owner = getattr(error, "obj", None) if isinstance(error, AttributeError) else None
    if any(kind.__name__ == "StandIn" for kind in type(owner).__mro__):
        return True
    files = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, LaunchError) or not files:
        return False
    is_in_ours = Path(files[-1]).parent == Path(__file__).parent
    is_of_torch = files[-1].endswith("tensors.py")  # which passes on each call of PyTorch
    if is_in_ours and is_of_torch:
        return bool(re.search(r"(?i)not implemented for|\bcpu\b|\bcuda\b", str(error)))
    return is_in_ours or "/torch/cuda/" in files[-1]
