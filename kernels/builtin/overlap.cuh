// From compute capability 9.0 on, a kernel can start while the one before it ends. For a whole
// array, that hides most of what the second kernel costs.
#pragma once

#include <cuda_runtime.h>

namespace builtin {

// A kernel that is launched early calls this before it reads what the one before it wrote.
inline __device__ void await_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

template <typename... Arguments>
void launch_early(void (*kernel)(Arguments...), unsigned blocks, unsigned threads,
                  cudaStream_t stream, Arguments... arguments) {
#if CUDART_VERSION >= 12000
  cudaFuncAttributes compiled = {};
  cudaFuncGetAttributes(&compiled, kernel);
  cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config = {blocks, threads, 0, stream, &early, compiled.ptxVersion >= 90};
  cudaLaunchKernelEx(&config, kernel, arguments...);
#else
  kernel<<<blocks, threads, 0, stream>>>(arguments...);
#endif
}

} // namespace builtin
