// The functions of CUDA's driver that are modelled, and the runtime's calls that look them up.
#include "cudart.h"

#include <cuda.h>
#include <stdio.h>
#include <string.h>

#if CUDART_VERSION >= 12000
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

CUresult cuTensorMapEncodeTiled(CUtensorMap *tensorMap, CUtensorMapDataType tensorDataType,
                                cuuint32_t tensorRank, void *globalAddress,
                                const cuuint64_t *globalDim, const cuuint64_t *globalStrides,
                                const cuuint32_t *boxDim, const cuuint32_t *elementStrides,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion l2Promotion,
                                CUtensorMapFloatOOBfill oobFill) {
  return (CUresult)nf_ptx_encode_tensor_map(
      tensorMap, tensorDataType, tensorRank, (u64)globalAddress, globalDim, globalStrides, boxDim,
      elementStrides, interleave, swizzle, l2Promotion, oobFill);
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *symbol, void **funcPtr,
                                             unsigned cudaVersion, unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *driverStatus) {
  if (strcmp(symbol, "cuTensorMapEncodeTiled") != 0) {
    char what[128];
    snprintf(what, sizeof what, "a call of %s", symbol);
    nf_runner_unmodelled(what);
  }
  if (driverStatus)
    *driverStatus = cudaDriverEntryPointSuccess;
  return NF_GIVE(funcPtr, (void *)cuTensorMapEncodeTiled);
}

cudaError_t cudaGetDriverEntryPoint(const char *symbol, void **funcPtr, unsigned long long flags,
                                    enum cudaDriverEntryPointQueryResult *driverStatus) {
  return cudaGetDriverEntryPointByVersion(symbol, funcPtr, CUDART_VERSION, flags, driverStatus);
}

// NOLINTEND(misc-unused-parameters)
#endif
