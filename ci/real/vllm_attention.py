"""vLLM's attention in Triton. Importing vLLM needs much more, so its few helpers are mocked."""

import importlib.util
import math
import sys
from typing import Any
from unittest import mock

import torch
import triton
import triton.language as tl

helpers = mock.Mock(triton=triton, tl=tl, RCP_LN2=1 / math.log(2))
helpers.current_platform.is_rocm.return_value = helpers.current_platform.is_xpu.return_value = False
helpers.get_max_shared_memory_bytes.return_value = 227 << 10
for name in ("platforms", "triton_utils", "utils.math_utils", "utils.mem_utils"):
    sys.modules[f"vllm.{name}"] = helpers
PATH = "vllm/v1/attention/ops/triton_prefill_attention.py"
spec: Any = importlib.util.spec_from_file_location("prefill", PATH)
prefill = sys.modules["prefill"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(prefill)


def attention(q: Any, k: Any, v: Any, causal: bool) -> Any:
    y = torch.empty_like(q)
    start, length = torch.tensor([[0], [len(q)]], dtype=torch.int32, device=q.device)
    prefill.context_attention_fwd(q, k, v, y, start, length, len(q), causal)
    return y
