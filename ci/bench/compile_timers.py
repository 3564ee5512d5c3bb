"""JAX's and CuPy's max as targets that add each compile's seconds to the file $COMPILE_LOG."""

import os
import time
from typing import Any

import nanfuzz


def note(seconds: float) -> None:
    with open(os.environ["COMPILE_LOG"], "a") as log:
        print(seconds, file=log)


if os.environ["COMPILE_LIBRARY"] == "jax":
    import jax

    def listen(event: str, duration_secs: float, **_: Any) -> None:
        if event.startswith("/jax/core/compile/"):  # tracing, lowering and the back end
            note(duration_secs)

    jax.monitoring.register_event_duration_secs_listener(listen)
    nanfuzz.target(
        op="max",
        dtype="f32,f64,f16,bf16",
        array="jax",
        takes="axis-sets",
        contract={"subnormals": "may-flush"},
        compiles_per_shape=True,
    )(jax.numpy.max)
else:
    import cupy

    compile_module = cupy.cuda.compiler._compile_module_with_cache

    def timed(*args: Any, **keywords: Any) -> Any:
        start = time.monotonic()
        module = compile_module(*args, **keywords)
        note(time.monotonic() - start)
        return module

    cupy.cuda.compiler._compile_module_with_cache = timed
    nanfuzz.target(
        op="max",
        dtype="f32,f64,f16",
        array="cupy",
        takes="axis-sets,strided,reversed,broadcast,unaligned",
        contract={"subnormals": "may-flush"},
    )(cupy.max)
