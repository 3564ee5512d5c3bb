from vllm_build import launchers

ops = launchers(
    "layernorm_kernels.cu",
    rms_norm="Tensor! result, Tensor input, Tensor? weight, float epsilon",
    fused_add_rms_norm="Tensor! input, Tensor! residual, Tensor? weight, float epsilon",
)
