// One run of a reference, on numbers that are wide enough for every dtype.
#ifndef NF_EVALUATION_H
#define NF_EVALUATION_H

#include "reference/binding.h"
#include "reference/contract.h"

// `whole` for a tensor of integers, and otherwise `real`.
typedef union {
  double real;
  int64_t whole;
} nf_number;

// An output that the reference declines has these bits. As a real they are a NaN.
#define NF_DECLINED ((int64_t)0xfff5a5a5a5a5a5a5)

// The arrays go by the signature's tensors, and are in row-major order.
typedef struct nf_evaluation {
  const nf_spec *spec;
  const nf_contract *contract;
  nf_binding binding;
  bool is_narrow; // compute in f32
  const nf_format *formats[NF_MOST_TENSORS];
  int64_t counts[NF_MOST_TENSORS];
  nf_number *inputs[NF_MOST_TENSORS], *outputs[NF_MOST_TENSORS];
  const nf_number *choice; // the target's indices, for an op with `check_choice`
} nf_evaluation;

nf_number nf_number_of(const nf_format *f, nf_bits x);
// A real is rounded as by nf_nearest, and an integer wraps around.
nf_bits nf_bits_of(const nf_format *f, nf_number x);
void nf_load_numbers(const nf_format *f, const void *elements, int64_t count, nf_number *numbers);
void nf_store_numbers(const nf_format *f, const nf_number *numbers, int64_t count, void *elements);

static inline double nf_param_of(const nf_evaluation *e, const char *name) {
  const int param = nf_param_named(e->binding.signature, name);
  return param < 0 ? 1 : e->binding.params[param];
}

#endif
