// Keeps the tensors of an op that does arithmetic within their domains.
#ifndef NF_DOMAINS_H
#define NF_DOMAINS_H

#include "harness/case/case.h"
#include "harness/case/tensor_rule.h"

// One input's values, in row-major order.
typedef struct {
  const nf_binding *binding;
  const nf_domain *domain;
  const nf_format *format;
  int64_t count, length; // of all, and of the last dim
  double low, high;      // of its range, or of its dtype
  nf_number *numbers;
} nf_values;

// The caller provides the numbers.
nf_values nf_values_of(const nf_spec *spec, const nf_binding *binding, int tensor);
static inline double nf_value_at(const nf_values *v, int64_t i) {
  return nf_real_of(v->format, v->numbers[i]);
}
nf_bounds nf_bounds_of(const nf_values *v);
void nf_set_value(const nf_values *v, int64_t i, double x);
// Changes as little as it can.
void nf_fit_to_domain(const nf_values *v);
// Whether each element, and the order of offsets, is as the signature says.
bool nf_is_in_domains(const nf_input *input, const nf_signature *signature);

#endif
