// Devices and dtypes as DLPack names them; in numbers, since older headers lack some of the names.
#ifndef NF_TENSOR_H
#define NF_TENSOR_H

#include "harness/target/setup.h"

#include <dlpack/dlpack.h>

static inline DLDevice nf_dl_device(int device) {
  return (DLDevice){(DLDeviceType)(device == NF_CPU ? 1 : 2), device == NF_CPU ? 0 : device};
}

static inline DLDataType nf_dl_type(nf_dtype dtype) {
  static const uint8_t codes[NF_DTYPE_COUNT] = {
      [NF_F32] = 2, [NF_F64] = 2, [NF_F16] = 2, [NF_BF16] = 4, [NF_F8E4M3] = 10, [NF_F8E5M2] = 12};
  const nf_format *f = &nf_formats[dtype];
  return (DLDataType){f->is_integer ? f->is_unsigned : codes[dtype], (uint8_t)(8 * f->size), 1};
}

// The dtype's NF_DTYPE_* flag in <nanfuzz/target.h>.
static inline uint32_t nf_dtype_flag(nf_dtype dtype) {
  return dtype < NF_I8 ? 1U << dtype : (uint32_t)NF_DTYPE_I8 << (dtype - NF_I8);
}

_Static_assert(NF_OP_MINLOC == 1 << NF_MINLOC && NF_OP_ARGMAX == 1 << NF_ARGMAX &&
                   NF_DTYPE_F8E5M2 == 1 << NF_F8E5M2 &&
                   NF_DTYPE_U64 == NF_DTYPE_I8 << (NF_U64 - NF_I8),
               "the public flags follow the order of nf_op and nf_dtype");

#endif
