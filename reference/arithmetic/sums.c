// Sums and their kin, one element after another. Where the contract skips NaN, so do they.
#include "reference/arithmetic/references.h"

#include <math.h>

typedef double reduction(const nf_evaluation *e, const nf_number *x, int64_t n);

static bool counts(const nf_evaluation *e, double x) {
  return !isnan(x) || e->contract->nan != NF_NAN_SKIP;
}

static double add(const nf_evaluation *e, double total, double x) {
  return counts(e, x) ? nf_step(e, total + x) : total;
}

static double count_of(const nf_evaluation *e, const nf_number *x, int64_t n) {
  double count = 0;
  for (int64_t i = 0; i < n; i++)
    count += counts(e, x[i].real);
  return count;
}

static double sum_of(const nf_evaluation *e, const nf_number *x, int64_t n) {
  double total = 0;
  for (int64_t i = 0; i < n; i++)
    total = add(e, total, x[i].real);
  return total;
}

static double mean_of(const nf_evaluation *e, const nf_number *x, int64_t n) {
  return sum_of(e, x, n) / count_of(e, x, n);
}

static double product_of(const nf_evaluation *e, const nf_number *x, int64_t n) {
  double product = 1;
  for (int64_t i = 0; i < n; i++)
    product = counts(e, x[i].real) ? nf_step(e, product * x[i].real) : product;
  return product;
}

static double squares_about(const nf_evaluation *e, const nf_number *x, int64_t n, double centre) {
  double total = 0;
  for (int64_t i = 0; i < n; i++) {
    const double distance = nf_step(e, x[i].real - centre);
    total = counts(e, x[i].real) ? nf_step(e, total + nf_step(e, distance * distance)) : total;
  }
  return total;
}

static double variance_of(const nf_evaluation *e, const nf_number *x, int64_t n) {
  const double count = count_of(e, x, n) - nf_arithmetic_setting(e, NF_CORRECTION);
  return count > 0 ? squares_about(e, x, n, nf_step(e, mean_of(e, x, n))) / count : NAN;
}

static double norm_of(const nf_evaluation *e, const nf_number *x, int64_t n) {
  return sqrt(squares_about(e, x, n, 0));
}

static void reduce_rows(nf_evaluation *e, reduction *reduce) {
  const int64_t n = nf_size_of(e, "n");
  for (int64_t row = 0; row < e->counts[1]; row++)
    e->outputs[1][row].real = nf_step(e, reduce(e, e->inputs[0] + row * n, n));
}

void nf_sum(nf_evaluation *e) { reduce_rows(e, sum_of); }
void nf_mean(nf_evaluation *e) { reduce_rows(e, mean_of); }
void nf_product(nf_evaluation *e) { reduce_rows(e, product_of); }
void nf_variance(nf_evaluation *e) { reduce_rows(e, variance_of); }
void nf_norm(nf_evaluation *e) { reduce_rows(e, norm_of); }

void nf_running_sum(nf_evaluation *e) {
  const int64_t n = nf_size_of(e, "n");
  for (int64_t i = 0; i < e->counts[1]; i++)
    e->outputs[1][i].real = add(e, i % n ? e->outputs[1][i - 1].real : 0, e->inputs[0][i].real);
}

void nf_segment_sum(nf_evaluation *e) {
  const nf_number *offsets = e->inputs[1];
  for (int64_t i = 0; i < e->counts[2]; i++)
    e->outputs[2][i].real =
        sum_of(e, e->inputs[0] + offsets[i].whole, offsets[i + 1].whole - offsets[i].whole);
}

void nf_scatter_sum(nf_evaluation *e) {
  nf_number *value = memcpy(e->outputs[2], e->inputs[2], (size_t)e->counts[2] * sizeof *value);
  for (int64_t i = 0; i < e->counts[0]; i++) {
    nf_number *cell = &value[e->inputs[1][i].whole];
    cell->real = add(e, cell->real, e->inputs[0][i].real);
  }
}
