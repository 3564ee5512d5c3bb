// Targets that do all that a night can bring. Each is otherwise a right max.
#include <math.h>
#include <nanfuzz/target.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>

static nf_status right(const nf_call *call) {
  const float *x = call->input->data;
  float *value = call->value->data;
  for (int64_t row = 0; row < call->rows; row++, x += call->length) {
    value[row] = x[0];
    for (int64_t i = 1; i < call->length && !isnan(value[row]); i++)
      value[row] = x[i] <= value[row] ? value[row] : x[i];
  }
  return NF_OK;
}

static bool has_nan(const nf_call *call) {
  bool found = false;
  for (int64_t i = 0; i < call->rows * call->length; i++)
    found |= isnan(((const float *)call->input->data)[i]);
  return found;
}

// Most cases hold a NaN somewhere. Behind that, rows of 100 or more never give a negative number.
static nf_status segfaults(const nf_call *call) {
  if (has_nan(call))
    raise(SIGSEGV);
  right(call);
  float *value = call->value->data;
  value[0] = call->length >= 100 && value[0] < 0 ? 0 : value[0];
  return NF_OK;
}

static nf_status aborts(const nf_call *call) {
  if (call->length == 7)
    abort();
  return right(call);
}

static nf_status exits(const nf_call *call) {
  if (call->length == 7)
    exit(0);
  return right(call);
}

static nf_status spins(const nf_call *call) {
  for (volatile int64_t length = call->length; length == 7;)
    continue;
  return right(call);
}

static nf_status leaks(const nf_call *call) {
  static void *volatile lost;
  lost = malloc(4096);
  return lost ? right(call) : NF_OUT_OF_MEMORY;
}

static nf_status overruns(const nf_call *call) {
  if (call->length == 7)
    ((float *)call->value->data)[call->rows] = 0;
  return right(call);
}

static nf_status wavers(const nf_call *call) {
  static unsigned calls;
  right(call);
  if (++calls % 1000 == 0)
    *(float *)call->value->data = 0.375F;
  return NF_OK;
}

// It reads past the end, and lets nothing of that show.
static nf_status peeks(const nf_call *call) {
  (void)((const volatile float *)
             call->input->data)[call->rows * call->length - (call->length != 7)];
  return right(call);
}

#define TARGET(function)                                                                           \
  { .name = #function, .reduce = (function), .ops = NF_OP_MAX, .dtypes = NF_DTYPE_F32 }
static const nf_target targets[] = {TARGET(segfaults), TARGET(aborts), TARGET(exits),
                                    TARGET(spins),     TARGET(leaks),  TARGET(overruns),
                                    TARGET(wavers),    TARGET(peeks),  TARGET(right)};
NF_PLUGIN(targets)
