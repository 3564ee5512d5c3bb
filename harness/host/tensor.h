// Devices and dtypes as DLPack names them; in numbers, since older headers lack some of the names.
#ifndef NF_TENSOR_H
#define NF_TENSOR_H

#include "harness/host/protocol.h"

#include <dlpack/dlpack.h>

static inline DLDevice nf_dl_device(int device) {
  return (DLDevice){(DLDeviceType)(device == NF_CPU ? 1 : 2), device == NF_CPU ? 0 : device};
}

static inline DLDataType nf_dl_type(nf_dtype dtype) {
  static const uint8_t codes[NF_DTYPE_COUNT] = {
      [NF_F32] = 2, [NF_F64] = 2, [NF_F16] = 2, [NF_BF16] = 4, [NF_F8E4M3] = 10, [NF_F8E5M2] = 12};
  return (DLDataType){codes[dtype], (uint8_t)(8 * nf_formats[dtype].size), 1};
}

#endif
