#include "harness/search/probe_experiments.h"

const nf_rule_probe nf_rule_probes[] = {
    {"index_base", {{NF_USUAL, NF_BETTER}}, {"0", "1"}},
    {"by_magnitude", {{NF_USUAL, NF_NEGATED_WINNER}}, {"false", "true"}},
    {"initial", {{NF_WRONG_SIDE}, {NF_WORST}}, {"\"none\"", "\"losing-finite\"", "0"}},
    {"ties", {{NF_USUAL, NF_BETTER, NF_BETTER}}, {"\"first\"", "\"last\""}, "\"any\""},
    {"zeros",
     {{NF_WRONG_SIDE, NF_PLUS_ZERO, NF_MINUS_ZERO}, {NF_WRONG_SIDE, NF_MINUS_ZERO, NF_PLUS_ZERO}},
     {"\"ordered\"", "\"equal\""},
     "\"either\""},
    {"subnormals", {{NF_TINIER, NF_TINY}}, {"\"kept\""}, "\"may-flush\""},
    {"nan",
     {{NF_USUAL, NF_QUIET, NF_BETTER}, {NF_USUAL, NF_BETTER, NF_QUIET}},
     {"\"propagate\"", "\"skip\"", "\"first-operand\""},
     "\"unspecified\""},
    {"nan_ties",
     {{NF_USUAL, NF_QUIET, NF_QUIET}, {NF_QUIET}},
     {"\"first\"", "\"last\""},
     "\"any\""},
    {"all_nan",
     {{NF_QUIET}},
     {"{\"value\": \"nan\"}", "{\"value\": \"losing-inf\"}", "{\"value\": \"losing-finite\"}",
      "{\"value\": 0}"},
     "{}"},
    {"nan_bits",
     {{NF_USUAL, NF_PAYLOAD}, {NF_PAYLOAD}},
     {"\"input\"", "\"canonical\"", "\"quiet\""},
     "\"any\""},
    {"signalling_nan",
     {{NF_USUAL, NF_SIGNALLING_NAN, NF_BETTER}, {NF_USUAL, NF_BETTER, NF_SIGNALLING_NAN}},
     {"\"as-quiet\""},
     "\"unspecified\""},
    {"empty",
     {{NF_NO_VALUE}},
     {"{\"value\": \"nan\"}", "{\"value\": \"losing-inf\"}", "{\"value\": \"losing-finite\"}",
      "{\"value\": 0}"},
     "{}"},
};
const int nf_rule_probe_count = sizeof nf_rule_probes / sizeof *nf_rule_probes;

static nf_bits bits_of(nf_probe_value what, const nf_spec *spec, bool by_magnitude) {
  const nf_format *f = nf_spec_format(spec);
  const bool is_max = nf_op_is_max(spec->op);
  const nf_bits losing = is_max ? f->sign : 0, binade = nf_least_normal(f), two = f->sign >> 1;
  switch (what) {
  case NF_USUAL:
    return two;
  case NF_BETTER:
    return is_max ? two + binade : two - binade;
  case NF_NEGATED_WINNER:
    return f->sign | (two + binade);
  case NF_WRONG_SIDE: // negative for max, positive for min; 0 for a max of magnitudes
    return by_magnitude && is_max ? 0 : losing | two;
  case NF_WORST:
    return by_magnitude && is_max ? 0 : losing | f->top;
  case NF_MINUS_ZERO:
    return f->sign;
  case NF_TINY:
    return is_max ? 2 : 1;
  case NF_TINIER:
    return is_max ? 1 : 2;
  case NF_QUIET:
    return nf_nan(f);
  case NF_PAYLOAD:
    return f->sign | nf_nan(f) | 1;
  case NF_SIGNALLING_NAN:
    return f->top + 1;
  default:
    return 0;
  }
}

nf_input nf_experiment_input(nf_experiment e, nf_spec spec, bool by_magnitude, int64_t first,
                             int64_t second) {
  nf_input input = {spec, bits_of(e.fill, &spec, by_magnitude)};
  const int64_t length = nf_view_length(&spec.view);
  for (int64_t row = 0; length && row < nf_view_slices(&spec.view); row++) {
    if (e.first)
      nf_input_add(&input, row * length + first, bits_of(e.first, &spec, by_magnitude));
    if (e.second && second != first)
      nf_input_add(&input, row * length + second, bits_of(e.second, &spec, by_magnitude));
  }
  nf_input_normalize(&input);
  return input;
}
