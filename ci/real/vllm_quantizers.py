from vllm_build import launchers

ops = launchers(
    "quantization/w8a8/int8/scaled_quant.cu",
    dynamic_scaled_int8_quant="Tensor! result, Tensor input, Tensor! scale, Tensor!? azp",
)
