// The last error, and the names of errors.
#include "cudart.h"

static cudaError_t last_error;

cudaError_t nf_cuda_status(cudaError_t error) { return error ? last_error = error : error; }
cudaError_t cudaPeekAtLastError(void) { return last_error; }

cudaError_t cudaGetLastError(void) {
  const cudaError_t error = last_error;
  last_error = cudaSuccess;
  nf_ptx_refused_launch[0] = '\0';
  return error;
}

#define ERRORS(X)                                                                                  \
  X(cudaSuccess, "no error")                                                                       \
  X(cudaErrorInvalidValue, "invalid argument")                                                     \
  X(cudaErrorMemoryAllocation, "out of memory")                                                    \
  X(cudaErrorInvalidConfiguration, "invalid configuration argument")                               \
  X(cudaErrorInvalidPitchValue, "invalid pitch argument")                                          \
  X(cudaErrorInvalidSymbol, "invalid device symbol")                                               \
  X(cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy")                          \
  X(cudaErrorInvalidDeviceFunction, "invalid device function")                                     \
  X(cudaErrorInvalidDevice, "invalid device ordinal")                                              \
  X(cudaErrorInvalidResourceHandle, "invalid resource handle")                                     \
  X(cudaErrorIllegalState, "the operation cannot be performed in the present state")               \
  X(cudaErrorHostMemoryAlreadyRegistered, "the memory range is already mapped")                    \
  X(cudaErrorHostMemoryNotRegistered, "the memory is not registered")                              \
  X(cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch")                   \
  X(cudaErrorNotSupported, "operation not supported")

#define TEXT_OF(code, text) error == (code) ? (text):
#define NAME_OF(code, text) error == (code) ? #code:
const char *cudaGetErrorString(cudaError_t error) { return ERRORS(TEXT_OF) "unknown error"; }
const char *cudaGetErrorName(cudaError_t error) { return ERRORS(NAME_OF) "cudaErrorUnknown"; }
