// The scalar references of the built-in ops that do arithmetic.
#ifndef NF_ARITHMETIC_REFERENCES_H
#define NF_ARITHMETIC_REFERENCES_H

#include "reference/evaluation.h"
#include "reference/work.h"

enum { NF_CORRECTION, NF_SCORES, NF_RENORMALIZE };
extern nf_rule nf_arithmetic_rules[];

static inline int nf_arithmetic_setting(const nf_evaluation *e, int rule) {
  return nf_setting(e->contract, &nf_arithmetic_rules[rule]);
}
// Each step of a reference goes through this, so that one text serves for f64 and for f32.
static inline double nf_step(const nf_evaluation *e, double x) {
  return e->is_narrow ? (float)x : x;
}
static inline int64_t nf_size_of(const nf_evaluation *e, const char *name) {
  return (int64_t)nf_param_of(e, name);
}

// sums.c
void nf_sum(nf_evaluation *e), nf_mean(nf_evaluation *e), nf_product(nf_evaluation *e),
    nf_variance(nf_evaluation *e), nf_norm(nf_evaluation *e), nf_running_sum(nf_evaluation *e),
    nf_segment_sum(nf_evaluation *e), nf_scatter_sum(nf_evaluation *e);
// layers.c
void nf_rms_norm(nf_evaluation *e), nf_layer_norm(nf_evaluation *e),
    nf_cross_entropy(nf_evaluation *e), nf_attention(nf_evaluation *e), nf_route(nf_evaluation *e);
bool nf_check_route(const nf_evaluation *e, nf_failure *failure);

#endif
