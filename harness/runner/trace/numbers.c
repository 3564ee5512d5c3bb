#include "harness/runner/trace/numbers.h"

#include "harness/base/util.h"

#include <math.h>

static const nf_node *node_of(const nf_numbers *numbers, nf_byte at) {
  return &numbers->t->nodes[at.node];
}

static bool computes_floats(const nf_node *n) {
  return (n->effect == NF_COMPUTED || n->effect == NF_BEST) &&
         !nf_formats[n->step->made_type].is_integer;
}

// A bfloat16 is widened by putting it in the upper half of a float.
nf_float nf_origin_of(const nf_numbers *numbers, nf_float x) {
  const int size = nf_formats[x.type].size, last = x.at.byte + size - 1;
  const u32 *origins = numbers->origins[x.at.node];
  if (!x.at.node || last >= NF_NODE_BYTES)
    return x;
  const u32 end = origins[last];
  if (origins[x.at.byte] + (u32)size - 1 == end)
    return (nf_float){{end / NF_NODE_BYTES, (int)(end % NF_NODE_BYTES) - size + 1}, x.type};
  if (x.type == NF_F32 && origins[last - 1] + 1 == end &&
      !(u16)(node_of(numbers, x.at)->value >> 8 * x.at.byte))
    return (nf_float){{end / NF_NODE_BYTES, (int)(end % NF_NODE_BYTES) - 1}, NF_BF16};
  return x;
}

int nf_operands_of(const nf_numbers *numbers, nf_byte result, nf_float operands[NF_NODE_INPUTS]) {
  const nf_node *n = node_of(numbers, result);
  if (!result.node || nf_formats[n->step->type].is_integer ||
      (n->effect != NF_COMPUTED && n->effect != NF_BEST && n->effect != NF_COMPARED))
    return 0;
  const nf_dtype type = n->step->type;
  const int lane = result.byte / nf_formats[n->step->made_type].size;
  if (nf_step_is(n->step, "cvt") && n->in[1]) { // it packs two, and the second is the lower
    operands[0] = nf_origin_of(numbers, (nf_float){{n->in[!lane]}, type});
    return 1;
  }
  int count = 0;
  for (; count < (n->effect == NF_COMPARED ? 2 : NF_NODE_INPUTS) && n->in[count]; count++)
    operands[count] = nf_origin_of(
        numbers, (nf_float){{n->in[count], lane * nf_formats[type].size % NF_NODE_BYTES}, type});
  return count;
}

double nf_value_of(const nf_numbers *numbers, nf_float x) {
  const nf_format *f = &nf_formats[x.type];
  return nf_to_double(f, node_of(numbers, x.at)->value >> 8 * x.at.byte & nf_all_bits(f));
}

double nf_shadow_of(const nf_numbers *numbers, nf_float x) {
  const nf_node *n = node_of(numbers, x.at);
  const int size = nf_formats[x.type].size;
  return x.at.node && computes_floats(n) && n->step->made_type == x.type && x.at.byte < 2 * size
             ? numbers->shadows[x.at.node][x.at.byte / size]
             : nf_value_of(numbers, x);
}

static double reciprocal(double x) { return 1 / x; }
static double reciprocal_root(double x) { return 1 / sqrt(x); }
static double negated(double x) { return -x; }
static double unchanged(double x) { return x; }

// `own` is for a step that has no exact counterpart. One that rounds in a direction, or to an
// integer, is meant to: that is how exp and its kin split their arguments.
static double compute(const nf_step *s, const double *x, double own) {
  static const struct {
    const char *stem;
    double (*function)(double);
  } unary[] = {{"cvt", unchanged}, {"neg", negated},    {"abs", fabs},
               {"sqrt", sqrt},     {"rcp", reciprocal}, {"rsqrt", reciprocal_root},
               {"ex2", exp2},      {"lg2", log2},       {"sin", sin},
               {"cos", cos},       {"tanh", tanh}};
  static const char *const on_purpose[] = {"rm",  "rp",  "rz",  "rni", "rzi",
                                           "rmi", "rpi", "sat", "relu"};
  for (int i = 0; i < NF_COUNT(on_purpose); i++)
    if (nf_step_has(s, on_purpose[i]))
      return own;
  for (int i = 0; i < NF_COUNT(unary); i++)
    if (nf_step_is(s, unary[i].stem))
      return unary[i].function(x[0]);
  return nf_step_is(s, "add") || nf_step_has(s, "add") ? x[0] + x[1]
         : nf_step_is(s, "sub")                        ? x[0] - x[1]
         : nf_step_is(s, "mul")                        ? x[0] * x[1]
         : nf_step_is(s, "div")                        ? x[0] / x[1]
         : nf_step_is(s, "fma") || nf_step_is(s, "mad") || nf_step_is(s, "mma")
             ? fma(x[0], x[1], x[2])
         : nf_step_is(s, "max") && !isnan(own) ? fmax(x[0], x[1])
         : nf_step_is(s, "min") && !isnan(own) ? fmin(x[0], x[1])
                                               : own;
}

static void compute_shadows(nf_numbers *numbers, u32 node) {
  const nf_step *s = numbers->t->nodes[node].step;
  const int size = nf_formats[s->made_type].size;
  for (int lane = 0; lane < 2 && lane * size < 4; lane++) {
    const nf_float result = {{node, lane * size}, s->made_type};
    nf_float operands[NF_NODE_INPUTS];
    double x[NF_NODE_INPUTS] = {0};
    const int count = nf_operands_of(numbers, result.at, operands);
    for (int i = 0; i < count; i++)
      x[i] = nf_shadow_of(numbers, operands[i]);
    const double own = nf_value_of(numbers, result);
    numbers->shadows[node][lane] = count ? compute(s, x, own) : own;
  }
}

nf_numbers nf_numbers_of(const nf_taint *t) {
  nf_numbers numbers = {t, nf_alloc(t->count * sizeof *numbers.origins),
                        nf_alloc(t->count * sizeof *numbers.shadows)};
  for (u32 k = 1; k < t->count; k++) {
    const bool computes = computes_floats(&t->nodes[k]);
    for (int i = 0; i < NF_NODE_BYTES; i++) {
      const nf_byte from = computes ? (nf_byte){0} : nf_earlier(t, (nf_byte){k, i}, NULL);
      numbers.origins[k][i] =
          from.node ? numbers.origins[from.node][from.byte] : NF_NODE_BYTES * k + (u32)i;
    }
    if (computes && t->feeds_output[k])
      compute_shadows(&numbers, k);
  }
  return numbers;
}

void nf_numbers_free(nf_numbers *numbers) {
  free(numbers->origins);
  free(numbers->shadows);
}
