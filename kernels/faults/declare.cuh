// Makes a target of a faulty kernel.
#pragma once

#include "fixed.cuh"

#include <cstdio>
#include <nanfuzz/target.h>

inline nf_status launch_status(const nf_call *call) {
  const cudaError_t error = cudaGetLastError();
  if (error == cudaSuccess)
    return NF_OK;
  snprintf(call->message, call->message_size, "%s", cudaGetErrorString(error));
  return error == cudaErrorMemoryAllocation ? NF_OUT_OF_MEMORY : NF_ERROR;
}

#if FIXED
#define HEAD(file) "#define FIXED 1\n#include \"" #file ".cuh\""
#else
#define HEAD(file) "#include \"" #file ".cuh\""
#endif

struct Code {
  nf_status (*reduce)(const nf_call *);
  uint32_t dtype;
  const char *head, *call;
};

inline nf_target fault(Code code, const char *name, const char *summary, uint32_t ops,
                       uint32_t takes = 0, const char *contract = "numpy", int64_t length = 0) {
  nf_target t = {};
  t.name = name;
  t.summary = summary;
  t.reduce = code.reduce;
  t.ops = ops;
  t.dtypes = code.dtype;
  t.takes = takes;
  t.flags = NF_USES_CUDA;
  t.contract = contract;
  t.min_length = t.max_length = length;
  t.repro_head = code.head;
  t.repro_call = code.call;
  return t;
}
