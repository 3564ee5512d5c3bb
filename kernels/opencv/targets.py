"""OpenCV, on a Mat, and on a UMat with OpenCL. Its documents promise nothing about NaN."""

import functools
from collections.abc import Callable

from nanfuzz._library import ENDS, IEEE, Library

HEAD = """import os

os.environ.setdefault("OPENCV_OPENCL_DEVICE", ":ALL:")  # or it takes only a GPU
import cv2
import numpy as np


def mat(x):
    return np.array(x, order="C", ndmin=2)


def umat(x):
    return cv2.UMat(mat(x))


def get(result):
    return result.get() if isinstance(result, cv2.UMat) else result


def extreme(x, is_max):
    found = cv2.minMaxLoc(x)
    return np.array(found[is_max]), np.array(found[2 + is_max][0])


def dilate(x, height, width):
    found = get(cv2.dilate(x, np.ones((height, width), np.uint8), anchor=(0, 0)))
    return found[: found.shape[0] - height + 1, : found.shape[1] - width + 1]
"""
library = Library("opencv", HEAD, dtype="f32,f64,i16,u8,u16")
cv2 = library.names["cv2"]
library.options["version"] = f"OpenCV {cv2.__version__}"


def lack_of_opencl() -> str:
    return "" if cv2.ocl.useOpenCL() else "OpenCV finds no OpenCL device"


KINDS: dict[str, Callable[[], str]] = {"mat": str, "umat": lack_of_opencl}
for kind, lack in KINDS.items():
    add = functools.partial(library.add, lack=lack)
    for end in ENDS:
        call = f"extreme({kind}(x), {int(end == 'max')})"
        add(f"{kind}/{end}-loc", f"{end}loc", call, max_rows=1, dtype="f32,f64,i8,i16,i32,u8,u16")
        for name, x, dim in (("rows", "x", 1), ("columns", "x.T", 0)):
            call = f"get(cv2.reduce({kind}({x}), {dim}, cv2.REDUCE_{end.upper()}))"
            add(f"{kind}/reduce-{end}-{name}", end, call)
        add(f"{kind}/{end}imum", f"{end}imum", f"get(cv2.{end}({kind}(x), {kind}(y)))")
    for op, name in (("sum", "SUM"), ("mean", "AVG")):
        call = f"get(cv2.reduce({kind}(x), 1, cv2.REDUCE_{name}))"
        add(f"{kind}/reduce-{op}", op, call, IEEE, dtype="f32,f64")
    call = f"np.array(cv2.norm({kind}(x), cv2.NORM_INF))"
    add(f"{kind}/norm-inf", "absmax", call, max_rows=1, outputs="value")
    plain = {
        "stride_h": 1,
        "stride_w": 1,
        "pad_h": 0,
        "pad_w": 0,
        "window_h": ":9",
        "window_w": ":9",
    }
    call = f"dilate({kind}(x[0]), window_h, window_w)"
    add(f"{kind}/dilate", "maxpool", call, max_rows=1, outputs="value", params=plain)
# These have no OpenCL kernels.
for end in ENDS:
    for suffix, ties in (("", "first"), ("-last", "last")):
        call = f"cv2.reduceArg{end.title()}(mat(x), 1, lastIndex={ties == 'last'})"
        promises = {"ties": (ties, "cv::reduceArgMax and reduceArgMin: lastIndex")}
        library.add(f"mat/arg{end}{suffix}", f"arg{end}", call, promises)
library.add("mat/sort", "sort", "cv2.sort(mat(x), cv2.SORT_EVERY_ROW)", outputs="value")
library.add("mat/sort-idx", "sort", "cv2.sortIdx(mat(x), cv2.SORT_EVERY_ROW)", outputs="index")
