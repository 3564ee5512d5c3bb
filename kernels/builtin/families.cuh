// The kernels of the other families, as targets.
#pragma once

#include "arithmetic.cuh"
#include "elementwise.cuh"
#include "order.cuh"
#include "pool.cuh"
#include "scan.cuh"
#include "scatter.cuh"
#include "segment.cuh"
#include "softmax.cuh"

#include <cstdio>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <nanfuzz/target.h>

namespace families {

inline nf_status status_of(cudaError_t error, const nf_call *call) {
  if (error == cudaSuccess)
    return NF_OK;
  snprintf(call->message, call->message_size, "%s", cudaGetErrorString(error));
  return error == cudaErrorMemoryAllocation ? NF_OUT_OF_MEMORY : NF_ERROR;
}

// A call, under the names that a repro has.
template <typename T>
struct Names {
  const nf_call *call;
  const T *x = static_cast<const T *>(call->input->data);
  T *value = static_cast<T *>(call->value->data);
  int64_t *index = static_cast<int64_t *>(call->index->data);
  int64_t rows = call->rows, n = call->length;
  bool is_max = call->is_max;
  cudaStream_t stream = static_cast<cudaStream_t>(call->stream);

  bool is(const char *op) const { return strcmp(call->op_name, op) == 0; }
  int64_t size(const char *name) const { return nf_call_size(call, name); }
  template <typename U>
  const U *input(const char *name) const {
    return nf_call_tensor(call, name) ? static_cast<const U *>(nf_call_tensor(call, name)->data)
                                      : nullptr;
  }
  template <typename U = T>
  U scalar(const char *name) const {
    const int64_t bits = size(name);
    U result;
    memcpy(static_cast<void *>(&result), &bits, sizeof result);
    return result;
  }
};

struct Rows {
  template <typename T>
  static void run(Names<T> c) {
    builtin::rows_of(c.x, c.rows, c.n, c.is_max, c.is("absmax"), c.value, c.index, c.stream);
  }
};
struct Scan {
  template <typename T>
  static void run(Names<T> c) {
    builtin::scan(c.x, c.rows, c.n, c.is_max, c.value, c.index, c.stream);
  }
};
struct Segment {
  template <typename T>
  static void run(Names<T> c) {
    builtin::segments_of(c.x, c.n, c.template input<int64_t>("offsets"), c.size("segments"),
                         c.is_max, c.value, c.index, c.stream);
  }
};
struct Scatter {
  template <typename T>
  static void run(Names<T> c) {
    builtin::scatter(c.x, c.template input<int64_t>("ids"), c.n, c.is_max, c.value, c.stream);
  }
};
struct Pool {
  template <typename T>
  static void run(Names<T> c) {
    builtin::pool(c.x, c.rows,
                  {c.size("height"), c.size("out_height"), c.size("window_h"), c.size("stride_h"),
                   c.size("pad_h")},
                  {c.size("width"), c.size("out_width"), c.size("window_w"), c.size("stride_w"),
                   c.size("pad_w")},
                  c.value, c.index, c.stream);
  }
};
struct Elementwise {
  template <typename T>
  static void run(Names<T> c) {
    builtin::elementwise(c.x, c.template input<T>("y"), c.n, c.is_max, c.scalar("lo"),
                         c.scalar("hi"), c.is("clamp"), c.value, c.stream);
  }
};
struct Order {
  template <typename T>
  static void run(Names<T> c) {
    builtin::sort(c.x, c.rows, c.n, c.is("kth") ? c.size("k") - 1 : 0,
                  c.is("kth")    ? 1
                  : c.is("topk") ? c.size("k")
                                 : c.n,
                  c.is("topk"), c.value, c.index, c.stream);
  }
};
struct Softmax {
  template <typename T>
  static void run(Names<T> c) {
    builtin::softmax(c.x, c.rows, c.n,
                     c.is("softmax")     ? builtin::Softmax::plain
                     : c.is("logsumexp") ? builtin::Softmax::log_of_sum
                                         : builtin::Softmax::logarithm,
                     c.value, c.stream);
  }
};

template <typename T>
constexpr uint32_t flag = std::is_same_v<T, __half>          ? NF_DTYPE_F16
                          : std::is_same_v<T, __nv_bfloat16> ? NF_DTYPE_BF16
                          : std::is_floating_point_v<T>
                              ? (sizeof(T) == 4 ? NF_DTYPE_F32 : NF_DTYPE_F64)
                              : (std::is_signed_v<T> ? NF_DTYPE_I8 : NF_DTYPE_U8) * sizeof(T);

template <typename Family, typename... Types>
nf_status call_as(const nf_call *call) {
  ((call->dtype == flag<Types> ? Family::run(Names<Types>{call}) : void()), ...);
  return status_of(cudaGetLastError(), call);
}

template <typename Family, typename... Types>
nf_target target(const char *name, const char *ops, const char *head, const char *statement,
                 const char *contract = "numpy", int64_t longest = 0,
                 const char *params = nullptr) {
  nf_target t = {};
  t.name = name;
  t.summary = "a correct kernel";
  t.reduce = call_as<Family, Types...>;
  t.op_names = ops;
  t.dtypes = (flag<Types> | ...);
  t.takes = NF_TAKES_UNALIGNED;
  t.flags = NF_USES_CUDA | NF_CONCURRENT;
  t.contract = contract;
  t.max_length = longest;
  t.params = params;
  t.repro_head = head;
  t.repro_call = statement;
  return t;
}

} // namespace families
