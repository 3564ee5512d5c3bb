// The 8-bit floats for the CPU runner.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

using __nv_fp8_storage_t = unsigned char;
using __nv_fp8_e4m3 = nf_runner::Float8<3, 0x7e, 0x7e>;
using __nv_fp8_e5m2 = nf_runner::Float8<2, 0x7c, 0x7b>;
