from vllm_build import launchers

SCHEMA = "Tensor! result, Tensor input"
ops = launchers("activation_kernels.cu", silu_and_mul=SCHEMA, gelu_tanh_and_mul=SCHEMA)
