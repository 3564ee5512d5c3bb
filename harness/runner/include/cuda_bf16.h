// bfloat16 for the CPU runner.
#pragma once

#include <runner/narrow.h>

using __nv_bfloat16_raw = nf_runner::Raw16;
using __nv_bfloat16 = nf_runner::Float16<7, 0x7f80>;
using __nv_bfloat162 = nf_runner::Pair<__nv_bfloat16>;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

inline float __bfloat162float(nv_bfloat16 x) { return x; }
inline nv_bfloat16 __float2bfloat16(float x) { return x; }
inline nv_bfloat16 __float2bfloat16_rn(float x) { return x; }
inline unsigned short __bfloat16_as_ushort(nv_bfloat16 x) { return x.bits; }
inline nv_bfloat16 __ushort_as_bfloat16(unsigned short x) { return __nv_bfloat16_raw{x}; }
inline nv_bfloat16 __low2bfloat16(nv_bfloat162 x) { return x.x; }
inline nv_bfloat16 __high2bfloat16(nv_bfloat162 x) { return x.y; }
inline nv_bfloat162 __bfloat162bfloat162(nv_bfloat16 x) { return {x, x}; }
inline nv_bfloat162 __float2bfloat162_rn(float x) { return {x, x}; }
inline float2 __bfloat1622float2(nv_bfloat162 x) { return {x.x, x.y}; }

#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
