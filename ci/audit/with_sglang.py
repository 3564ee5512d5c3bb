"""SGLang's Triton kernels."""

from typing import Any

import torch
import triton
from modules import import_alone, stand_in

platforms = {f"is_{name}": lambda: False for name in ("cpu", "hip", "npu", "xpu")}
stand_in("sglang.srt.utils", is_cuda=lambda: True, **platforms)
stand_in("sglang.srt.utils.triton_utils", next_power_of_2=triton.next_power_of_2)
stand_in("sglang.kernels.ops.quantization.per_token_group_quant", per_token_group_quant=None)


def ops(name: str) -> Any:
    return import_alone(f"sglang.kernels.ops.{name}")


def merge_states(a: Any, a_lse: Any, b: Any, b_lse: Any) -> Any:
    return ops("attention.merge_state").merge_state_triton(a, a_lse, b, b_lse)


def gdn_gates(a_log: Any, a: Any, b: Any, bias: Any) -> Any:
    gates = ops("attention.linear.fused_gdn_gating").fused_gdn_gating(a_log, a, b, bias)
    return [gate[0] for gate in gates]


def temperature_softmax(x: Any, temperature: Any) -> Any:
    return ops("sampling.softmax_triton").temperature_softmax(x, temperature)


def entropy(x: Any) -> Any:
    statistics = ops("sampling.denoiser_statistics").denoiser_statistics
    p, entropies, _ = statistics(x[None], torch.ones(1, device=x.device))
    return p[0], entropies[0]


def top_two(x: Any) -> Any:
    return ops("moe.gate_topk").gate_topk(x, 2)[0]


def draft_token(x: Any) -> Any:
    return ops("speculative.topk1").draft_topk1_argmax_only(x)[1][:, 0]


def route(x: Any, w: Any, bias: Any) -> Any:
    return ops("moe.router").fused_moe_router_cudacore(x, w, 2, 30.0, bias)[0]


def quantize(x: Any) -> Any:
    codes, scale = ops("quantization.int8_kernel").per_token_quant_int8(x)
    return codes, scale[:, 0]
