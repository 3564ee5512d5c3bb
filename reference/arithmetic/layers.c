// The layers of a neural network, by their textbook formulas.
#include "reference/arithmetic/references.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static void *allocate(int64_t count, size_t size) {
  void *memory = calloc((size_t)count, size);
  if (!memory)
    abort();
  return memory;
}

// With no bias, the mean is not subtracted either.
static void normalize(nf_evaluation *e, const nf_number *bias, nf_number *value) {
  const int64_t n = nf_size_of(e, "n");
  for (const nf_number *x = e->inputs[0]; x < e->inputs[0] + e->counts[0]; x += n, value += n) {
    double sum = 0, squares = 0;
    for (int64_t i = 0; bias && i < n; i++)
      sum = nf_step(e, sum + x[i].real);
    const double mean = nf_step(e, sum / (double)n);
    for (int64_t i = 0; i < n; i++)
      squares = nf_step(e, squares + nf_step(e, (x[i].real - mean) * (x[i].real - mean)));
    const double scale = nf_step(e, 1 / sqrt(squares / (double)n + nf_param_of(e, "eps")));
    for (int64_t i = 0; i < n; i++)
      value[i].real =
          nf_step(e, nf_step(e, nf_step(e, x[i].real - mean) * scale * e->inputs[1][i].real) +
                         (bias ? bias[i].real : 0));
  }
}

void nf_rms_norm(nf_evaluation *e) { normalize(e, NULL, e->outputs[2]); }
void nf_layer_norm(nf_evaluation *e) { normalize(e, e->inputs[2], e->outputs[3]); }

// The terms of a softmax are exp(x - max), and this is their sum.
static double sum_terms(const nf_evaluation *e, const nf_number *x, int64_t n, double *max) {
  double sum = 0;
  *max = -INFINITY;
  for (int64_t i = 0; i < n; i++)
    *max = fmax(*max, x[i].real);
  for (int64_t i = 0; i < n; i++)
    sum = nf_step(e, sum + exp(nf_step(e, x[i].real - *max)));
  return sum;
}

static void softmax(const nf_evaluation *e, const nf_number *x, int64_t n, nf_number *shares) {
  double max;
  const double sum = sum_terms(e, x, n, &max);
  for (int64_t i = 0; i < n; i++)
    shares[i].real = nf_step(e, exp(nf_step(e, x[i].real - max)) / sum);
}

void nf_cross_entropy(nf_evaluation *e) {
  const int64_t n = nf_size_of(e, "n");
  for (int64_t row = 0; row < e->counts[1]; row++) {
    const nf_number *x = e->inputs[0] + row * n;
    const int64_t label = e->inputs[1][row].whole;
    double max;
    const double sum = sum_terms(e, x, n, &max);
    e->outputs[2][row].real =
        label < 0 ? 0 : nf_step(e, nf_step(e, max - x[label].real) + log(sum));
  }
}

// One query against the first `seen` of `length` keys. A value behind a causal mask, or with no
// share, is skipped by some kernels and multiplied by 0 by others. So an output is declined if such
// a value is not finite. Likewise for such a key, since a mask may be added to its score.
static void attend(const nf_evaluation *e, const nf_number *q, int64_t head, int64_t seen,
                   int64_t length, nf_number *scores, nf_number *value) {
  const int64_t d = nf_size_of(e, "d"), start = head * nf_size_of(e, "n") * d;
  const nf_number *k = e->inputs[1] + start, *v = e->inputs[2] + start;
  bool masks_non_finite = false;
  for (int64_t j = 0; j < length; j++) {
    double dot = 0;
    for (int64_t i = 0; i < d; i++)
      dot = nf_step(e, dot + nf_step(e, q[i].real * k[j * d + i].real));
    scores[j].real = nf_step(e, dot / sqrt((double)d));
    masks_non_finite |= j >= seen && !(scores[j].real < FLT_MAX);
  }
  softmax(e, scores, seen, scores);
  for (int64_t i = 0; i < d; i++) {
    value[i].real = 0;
    for (int64_t j = 0; j < seen; j++)
      value[i].real = nf_step(e, value[i].real + scores[j].real * v[j * d + i].real);
    for (int64_t j = 0; j < length; j++)
      if (masks_non_finite ||
          (!isfinite(v[j * d + i].real) && (j >= seen || scores[j].real < FLT_MIN)))
        value[i].whole = NF_DECLINED;
  }
}

void nf_attention(nf_evaluation *e) {
  const int64_t rows = nf_size_of(e, "rows"), d = nf_size_of(e, "d");
  nf_number *scores = allocate(nf_size_of(e, "n"), sizeof *scores);
  for (int64_t query = 0; query < e->counts[0] / d; query++) {
    const int64_t length = e->inputs[3][query / rows].whole,
                  seen = nf_size_of(e, "causal") ? nf_min(query % rows + 1, length) : length;
    attend(e, e->inputs[0] + query * d, query / rows, seen, length, scores,
           e->outputs[4] + query * d);
  }
  free(scores);
}

static void score(const nf_evaluation *e, int64_t row, int64_t n, nf_number *scores) {
  const nf_number *x = e->inputs[0] + row * n;
  if (!nf_arithmetic_setting(e, NF_SCORES))
    softmax(e, x, n, scores);
  else
    for (int64_t i = 0; i < n; i++)
      scores[i].real = nf_step(e, 1 / (1 + nf_step(e, exp(-x[i].real))));
}

// Scores may tie if they round alike, in f32 or in the element's type.
static bool check_row(const nf_evaluation *e, const nf_number *scores, const nf_number *chosen,
                      nf_failure *f) {
  const int64_t n = nf_size_of(e, "n"), k = nf_size_of(e, "k");
  const double alike = fmax(ldexp(2, -e->formats[0]->mantissa), 0x1p-17),
               tiny = 4 * fmax(nf_to_double(e->formats[0], 1), FLT_MIN);
  bool *is_taken = allocate(n, sizeof *is_taken), has_nan = false;
  int64_t worst = 0, best_left = -1;
  for (f->output = 0; f->output < k; f->output++) {
    const int64_t at = chosen[f->output].whole;
    f->verdict.kind = at < 0 || at >= n ? NF_INDEX_OUT_OF_RANGE
                      : is_taken[at]    ? NF_DUPLICATE_INDEX
                                        : NF_PASS;
    if (f->verdict.kind)
      break;
    is_taken[at] = true;
    worst = scores[at].real < scores[chosen[worst].whole].real ? f->output : worst;
  }
  for (int64_t i = 0; i < n; i++) {
    has_nan |= isnan(scores[i].real) != 0;
    if (!is_taken[i] && (best_left < 0 || scores[i].real > scores[best_left].real))
      best_left = i;
  }
  free(is_taken);
  if (!f->verdict.kind && !has_nan && best_left >= 0 &&
      scores[best_left].real > scores[chosen[worst].whole].real * (1 + alike) + tiny)
    *f = (nf_failure){{NF_WRONG_INDEX},
                      .output = worst,
                      .expected = {.has_value = true, .value = (nf_bits)best_left}};
  return !f->verdict.kind;
}

bool nf_check_route(const nf_evaluation *e, nf_failure *failure) {
  const int64_t n = nf_size_of(e, "n"), k = nf_size_of(e, "k");
  nf_number *scores = allocate(n, sizeof *scores);
  bool passes = true;
  for (int64_t row = 0; passes && row < e->counts[0] / n; row++) {
    score(e, row, n, scores);
    passes = check_row(e, scores, e->choice + row * k, failure);
    failure->output += row * k;
  }
  free(scores);
  failure->tensor = 2;
  return passes;
}

void nf_route(nf_evaluation *e) {
  const int64_t n = nf_size_of(e, "n"), k = nf_size_of(e, "k");
  nf_number *scores = allocate(n, sizeof *scores);
  memcpy(e->outputs[2], e->choice, (size_t)e->counts[2] * sizeof *e->choice);
  for (int64_t row = 0; row < e->counts[0] / n; row++) {
    nf_number *value = e->outputs[1] + row * k;
    double sum = 0;
    score(e, row, n, scores);
    for (int64_t i = 0; i < k; i++)
      sum = nf_step(e, sum + (value[i] = scores[e->choice[row * k + i].whole]).real);
    for (int64_t i = 0; i < k && nf_arithmetic_setting(e, NF_RENORMALIZE); i++)
      value[i].real = nf_step(e, value[i].real / sum);
  }
  free(scores);
}
