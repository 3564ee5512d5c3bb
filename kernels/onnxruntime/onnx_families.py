"""ONNX Runtime's ops beyond the basic reductions. The sources are ONNX's docs/Operators.md."""

from pathlib import Path

import onnxruntime
from nanfuzz._library import ENDS, IEEE, Library

FLOATS = "f32,f64,f16"
DTYPES = f"{FLOATS},i8,i32,i64,u8"
HEAD = Path(__file__).with_name("onnx_node.py").read_text()
VERSION = f"ONNX Runtime {onnxruntime.__version__}"
add = Library("onnx", HEAD, dtype=DTYPES, takes="any-axis,unaligned", version=VERSION).add

for end in ENDS:
    add(f"{end}imum", f"{end}imum", f'run_op("{end.title()}", x, y)')
    call = f'run_op("ScatterElements", value, ids, x, reduction="{end}")'
    add(f"scatter-{end}", f"scatter{end}", call, takes=())
    call = f'run_op("ScatterND", value, ids[:, None], x, reduction="{end}")'
    no_half = DTYPES.replace(",f16", "")  # which it says that it does not support
    add(f"scatter-nd-{end}", f"scatter{end}", call, takes=(), dtype=no_half)
add("clip", "clamp", 'run_op("Clip", x, np.array(lo, x.dtype), np.array(hi, x.dtype))')
add("relu", "relu", 'run_op("Relu", x)', dtype=f"{FLOATS},i8,i32,i64")
for name, gives in (("max-pool", "value"), ("max-pool-indices", "value,index")):
    call = f'max_pool(x, "{gives}", (window_h, window_w), (stride_h, stride_w), (pad_h, pad_w))'
    add(name, "maxpool", call, dtype=f"{FLOATS},i8,u8", outputs=gives, takes=())
LOWER_FIRST = {"stable": (True, "TopK: of two equivalent values, the lower index is first")}
SMALLEST = {**LOWER_FIRST, "topk": ("smallest", "TopK: largest=0")}
for name, promises in (("topk", LOWER_FIRST), ("topk-smallest", SMALLEST)):
    options = f'gives="value,index", axis=axis, largest={int(name == "topk")}'
    add(name, "topk", f'run_op("TopK", x, np.array([k]), {options})', promises)
add("softmax", "softmax", 'run_op("Softmax", x, axis=axis)', dtype=FLOATS)
add("log-softmax", "logsoftmax", 'run_op("LogSoftmax", x, axis=axis)', dtype=FLOATS)
add("logsumexp", "logsumexp", 'run_node("ReduceLogSumExp", x, [axis])', dtype=FLOATS)
for op, node in (("sum", "Sum"), ("mean", "Mean"), ("prod", "Prod"), ("norm", "L2")):
    add(op, op, f'run_node("Reduce{node}", x, [axis])', IEEE, dtype=FLOATS)
add("cumsum", "cumsum", 'run_op("CumSum", x, np.array(axis))', IEEE, dtype=FLOATS)
call = 'run_op("ScatterElements", value, ids, x, reduction="add")'
add("scatter-add", "scattersum", call, IEEE, dtype="f32,f64", takes=())
call = 'run_op("LayerNormalization", x, weight, bias, epsilon=eps)'
add("layernorm", "layernorm", call, IEEE, dtype=FLOATS, takes=())
