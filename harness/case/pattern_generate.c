// Patterns, as the CPU generates them.
#include "harness/base/util.h"
#include "harness/case/arithmetic_inputs.h"
#include "harness/case/limits.h"
#include "harness/case/pattern.h"

void nf_pattern_generate(const nf_pattern *pattern, const nf_slice_type *type, int64_t rows,
                         int call, void *slices) {
  nf_slice_rule rule;
  for (int64_t row = 0; row < rows; row++) {
    nf_pattern_slice_rule(pattern, type, rows, call, row, &rule);
    nf_slice_rule_generate(&rule, type, (char *)slices + row * type->length * type->format->size);
  }
}

void nf_pattern_generate_call(const nf_pattern *pattern, const nf_spec *spec, bool bars_nan,
                              int call, void *const *inputs) {
  const nf_limits limits = {.bars_nan = bars_nan};
  if (nf_is_arithmetic(spec->op)) {
    nf_generate_arithmetic(spec, pattern->scenario, pattern->seed, inputs);
    nf_limits_fit_values(&limits, spec, inputs);
    return;
  }
  const int64_t length = nf_view_length(&spec->view), unit = pattern->unit ? pattern->unit : length,
                each = (length + unit - 1) / unit, units = nf_view_slices(&spec->view) * each;
  const nf_slice_type type = {nf_spec_format(spec), nf_op_is_max(spec->op), unit};
  const int size = type.format->size;
  char *to = inputs[0], *spare = nf_alloc(length % unit ? (size_t)(unit * size) : 1);
  for (int64_t i = 0; i < units; i++) {
    const int64_t count = nf_min(unit, length - i % each * unit);
    nf_slice_rule rule;
    nf_pattern_slice_rule(pattern, &type, units, call, i, &rule);
    nf_slice_rule_generate(&rule, &type, count < unit ? spare : to);
    if (count < unit)
      memcpy(to, spare, (size_t)(count * size));
    to += count * size;
  }
  free(spare);
  nf_limits_fit_values(&limits, spec, inputs); // first, since the other inputs derive from x
  nf_generate_extras(pattern->extras, spec, inputs);
  nf_limits_fit_values(&limits, spec, inputs);
}
