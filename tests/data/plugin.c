// A plug-in on the full interface.
#include <math.h>
#include <nanfuzz/target.h>
#include <stdbool.h>
#include <stdio.h>

// The offset of a position among the axes in `mask`. Positions count row-major.
static int64_t offset(const DLTensor *x, uint32_t mask, int64_t position) {
  int64_t at = 0;
  for (int d = x->ndim - 1; d >= 0; d--) {
    if ((mask >> d) & 1) {
      at += position % x->shape[d] * x->strides[d];
      position /= x->shape[d];
    }
  }
  return at;
}

static void argmax(const nf_call *call, bool ties_by_address) {
  for (int64_t row = 0; row < call->rows; row++) {
    const double *x = (const double *)call->input->data + offset(call->input, ~call->axes, row);
    int64_t best = 0, best_at = 0;
    for (int64_t i = 1; i < call->length && !isnan(x[best_at]); i++) {
      int64_t at = offset(call->input, call->axes, i);
      if (!(x[at] <= x[best_at]) || (ties_by_address && x[at] == x[best_at] && at < best_at))
        best = i, best_at = at;
    }
    ((int64_t *)call->index->data)[row] = best;
  }
}

static nf_status right(const nf_call *call) {
  argmax(call, false);
  return call->length == 5 ? NF_UNSUPPORTED : NF_OK;
}

static nf_status memory_order(const nf_call *call) {
  argmax(call, true);
  return NF_OK;
}

static nf_status fails(const nf_call *call) {
  argmax(call, false);
  snprintf(call->message, call->message_size, "no plan for %d elements", (int)call->length);
  return call->length == 9 ? NF_ERROR : NF_OK;
}

static nf_status refuses(const nf_call *call) {
  return call->rows % 2 ? NF_UNSUPPORTED : NF_OUT_OF_MEMORY;
}

#define ARGMAX_F64 .ops = NF_OP_ARGMAX, .dtypes = NF_DTYPE_F64
enum { ANY = NF_TAKES_AXIS_SETS | NF_TAKES_STRIDES | NF_TAKES_UNALIGNED };

static const nf_target targets[] = {
    {.name = "right",
     .reduce = right,
     ARGMAX_F64,
     .takes = ANY | NF_TAKES_REVERSED | NF_TAKES_BROADCAST | NF_TAKES_EMPTY},
    {.name = "memory-order", .reduce = memory_order, ARGMAX_F64, .takes = ANY},
    {.name = "fails", .reduce = fails, ARGMAX_F64, .length_multiple = 3, .version = "1.2.3"},
    {.name = "refuses", .reduce = refuses, ARGMAX_F64},
};

NF_PLUGIN(targets)
