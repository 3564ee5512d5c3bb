// The faulty kernels of the other families, as targets. Each is one statement, for the plug-in and
// for its repros alike.
#pragma once

#include "declare.cuh"
#include "elements.cuh"
#include "integers.cuh"
#include "layers.cuh"
#include "orders.cuh"
#include "pools.cuh"
#include "scans.cuh"
#include "scatters.cuh"
#include "segments.cuh"
#include "softmaxes.cuh"
#include "sums.cuh"

#include <nanfuzz/target.h>

// The names that a repro has.
template <typename T>
struct Names {
  explicit Names(const nf_call *from) : call(from) {}

  const nf_call *call;
  const T *x = static_cast<const T *>(call->input->data), *y = input<T>("y");
  const int64_t *offsets = input<int64_t>("offsets"), *ids = input<int64_t>("ids");
  const T *weight = input<T>("weight"), *bias = input<T>("bias");
  const int64_t *labels = input<int64_t>("labels"), *lengths = input<int64_t>("lengths");
  T *value = static_cast<T *>(call->value->data);
  int64_t *index = static_cast<int64_t *>(call->index->data);
  int64_t rows = size("rows"), n = size("n"), segments = size("segments"), k = size("k");
  int64_t height = size("height"), out_height = size("out_height"), window_h = size("window_h"),
          stride_h = size("stride_h"), pad_h = size("pad_h");
  int64_t width = size("width"), out_width = size("out_width"), window_w = size("window_w"),
          stride_w = size("stride_w"), pad_w = size("pad_w");
  T lo = element("lo"), hi = element("hi"), eps = element("eps");
  bool is_max = call->is_max;

  int64_t size(const char *name) const { return nf_call_size(call, name); }
  template <typename U>
  const U *input(const char *name) const {
    return nf_call_tensor(call, name) ? static_cast<const U *>(nf_call_tensor(call, name)->data)
                                      : nullptr;
  }
  T element(const char *name) const {
    const int64_t bits = size(name);
    T result;
    memcpy(&result, &bits, sizeof result);
    return result;
  }
};

// In attention, `k` is a tensor.
template <typename T>
struct AttentionNames : Names<T> {
  using Names<T>::Names;

  const T *q = this->template input<T>("q"), *k = this->template input<T>("k"),
          *v = this->template input<T>("v");
  int64_t heads = this->size("heads"), d = this->size("d");
  bool causal = this->size("causal");
};

template <typename T>
nf_target faulty(nf_status (*reduce)(const nf_call *), const char *head, const char *statement,
                 const char *name, const char *op, const char *summary) {
  nf_target t = {};
  t.name = name;
  t.summary = summary;
  t.reduce = reduce;
  t.op_names = op;
  t.dtypes = std::is_same_v<T, float>
                 ? uint32_t(NF_DTYPE_F32)
                 : uint32_t((std::is_signed_v<T> ? NF_DTYPE_I8 : NF_DTYPE_U8) * sizeof(T));
  t.flags = NF_USES_CUDA;
  t.repro_head = head;
  t.repro_call = statement;
  if (strcmp(op, "segmax") == 0)
    t.contract =
        R"({"format": 1, "name": "empty-loses", "base": "numpy", "empty": {"value": "losing-inf", "index": -1}})";
  if (strcmp(op, "topk") == 0 || strcmp(op, "sort") == 0) // they take n steps for each output
    t.max_length = 1024, t.max_rows = 16;
  if (strcmp(op, "route") == 0 || strcmp(op, "attention") == 0)
    t.max_length = 256, t.max_rows = 16, t.params = *op == 'r' ? "k=1:8" : "d=1:64 heads=1:4";
  return t;
}

#define FAULTY(...) FAULTY_WITH(Names, __VA_ARGS__)
#define FAULTY_WITH(Base, T, file, name, op, summary, ...)                                         \
  faulty<T>(                                                                                       \
      [](const nf_call *from) {                                                                    \
        struct Call : Base<T> {                                                                    \
          using Base<T>::Base;                                                                     \
          void make() const { __VA_ARGS__; }                                                       \
        };                                                                                         \
        Call(from).make();                                                                         \
        return launch_status(from);                                                                \
      },                                                                                           \
      HEAD(file), #__VA_ARGS__ ";", name, op, summary)

#define SCAN(Fault, name, summary)                                                                 \
  FAULTY(float, scans, "scan-" name, "cummax", summary,                                            \
         scans::run(scans::Fault, x, rows, n, value, index))
#define SEGMENT(Fault, name, summary)                                                              \
  FAULTY(float, segments, "segment-" name, "segmax", summary,                                      \
         segmented::run(segmented::Fault, x, offsets, segments, value, index))
#define SCATTER(Fault, name, summary)                                                              \
  FAULTY(float, scatters, "scatter-" name, "scattermax", summary,                                  \
         scatters::run(scatters::Fault, x, ids, n, segments, value))
#define POOL(Fault, name, summary)                                                                 \
  FAULTY(float, pools, "pool-" name, "maxpool", summary,                                           \
         pools::run(pools::Fault, x, rows, {height, out_height, window_h, stride_h, pad_h},        \
                    {width, out_width, window_w, stride_w, pad_w}, value, index))
#define ELEMENTS(Fault, name, op, summary, ...)                                                    \
  FAULTY(float, elements, name, op, summary, elements::run(elements::Fault, x, __VA_ARGS__, value))
#define ORDER(Fault, name, op, k, summary)                                                         \
  FAULTY(float, orders, op "-" name, op, summary,                                                  \
         orders::run(orders::Fault, x, rows, n, k, value, index))
#define SOFTMAX(Fault, name, op, takes_log, summary)                                               \
  FAULTY(float, softmaxes, op "-" name, op, summary,                                               \
         softmaxes::run(softmaxes::Fault, x, rows, n, takes_log, value))
#define INTEGER(T, Fault, name, op, summary)                                                       \
  FAULTY(T, integers, "int-" name, op, summary,                                                    \
         integers::run(integers::Fault, x, rows, n, is_max, value))
#define MOMENT(Op, op, Fault, name, summary)                                                       \
  FAULTY(float, sums, op "-" name, op, summary,                                                    \
         sums::reduce<<<grid_for(rows), 32>>>(sums::Fault, sums::Op, x, rows, n, value))
#define CUMSUM(Fault, name, summary)                                                               \
  FAULTY(float, sums, "cumsum-" name, "cumsum", summary,                                           \
         sums::scan<<<grid_for(rows), 32>>>(sums::Fault, x, rows, n, value))
#define SEGSUM(Fault, name, summary)                                                               \
  FAULTY(float, sums, "segsum-" name, "segsum", summary,                                           \
         sums::segments<<<grid_for(segments), 32>>>(sums::Fault, x, n, offsets, segments, value))
#define SCATTERSUM(Fault, name, summary)                                                           \
  FAULTY(float, sums, "scattersum-" name, "scattersum", summary,                                   \
         sums::scatter<<<grid_over(n + 1), 32>>>(sums::Fault, x, ids, n, value))
#define NORM(op, shift, Fault, name, summary)                                                      \
  FAULTY(float, layers, op "-" name, op, summary,                                                  \
         layers::normalize<<<grid_for(rows), 32>>>(layers::Fault, x, weight, shift, eps, rows, n,  \
                                                   value))
#define CROSS_ENTROPY(Fault, name, summary)                                                        \
  FAULTY(float, layers, "cross-entropy-" name, "cross-entropy", summary,                           \
         layers::cross_entropy<<<grid_for(rows), 32>>>(layers::Fault, x, labels, rows, n, value))
#define ATTENTION(Fault, name, summary)                                                            \
  FAULTY_WITH(AttentionNames, float, layers, "attention-" name, "attention", summary,              \
              layers::attention<<<grid_for(heads *rows), 32>>>(layers::Fault, q, k, v, lengths,    \
                                                               causal, heads, rows, n, d, value))
#define ROUTE(Fault, name, summary)                                                                \
  FAULTY(float, layers, "route-" name, "route", summary,                                           \
         layers::route<<<grid_for(rows), 32>>>(layers::Fault, x, rows, n, k, value, index))
