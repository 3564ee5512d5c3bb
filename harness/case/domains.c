#include "harness/case/domains.h"

#include "harness/base/util.h"

#include <math.h>

nf_values nf_values_of(const nf_spec *spec, const nf_binding *b, int tensor) {
  const nf_declaration *d = &b->signature->tensors[tensor];
  const nf_format *f = &nf_formats[nf_held_dtype(spec, d)];
  const nf_view view = nf_tensor_view(b, tensor);
  const double top = nf_to_double(f, f->is_integer ? nf_extreme(f, true) : nf_largest(f));
  nf_values v = {b,
                 &d->domain,
                 f,
                 nf_view_count(&view),
                 nf_view_length(&view),
                 f->is_integer ? nf_to_double(f, nf_extreme(f, false)) : -top,
                 top};
  if (d->domain.kind == NF_IN_RANGE || d->domain.kind == NF_OFFSETS) {
    v.low = fmax(v.low, nf_evaluate(b, d->domain.low));
    v.high = fmin(v.high, nf_evaluate(b, d->domain.high));
  }
  return v;
}

nf_bounds nf_bounds_of(const nf_values *v) {
  const nf_domain *d = v->domain;
  nf_bounds b = {*v->format,
                 d->kind,
                 nf_domain_has(v->binding, d, v->format, NAN),
                 nf_domain_has(v->binding, d, v->format, INFINITY),
                 nf_domain_has(v->binding, d, v->format, -INFINITY),
                 d->single_count,
                 v->low,
                 v->high};
  for (int i = 0; i < d->single_count; i++) {
    const double x = nf_evaluate(v->binding, d->singles[i]);
    b.singles[i] = isnan(x) ? NAN : nf_to_double(v->format, nf_nearest(v->format, x));
  }
  return b;
}

void nf_set_value(const nf_values *v, int64_t i, double x) {
  v->numbers[i] = nf_number_near(v->format, x);
}

static bool is_single(const nf_values *v, int64_t i) {
  return v->domain->single_count &&
         nf_is_single(v->binding, v->domain, v->format, nf_value_at(v, i));
}

static void fit_elements(const nf_values *v) {
  const nf_bounds bounds = nf_bounds_of(v);
  for (int64_t i = 0; i < v->count; i++)
    if (!nf_is_within(&bounds, nf_value_at(v, i)))
      v->numbers[i] = nf_bring_within(&bounds, nf_value_at(v, i));
}

// A row that adds up to 1 as nearly as its dtype allows stays as it is.
static void normalize(const nf_values *v, nf_number *row) {
  const bool is_log = v->domain->kind == NF_LOG_SHARES;
  double max = -INFINITY, sum = 0;
  for (int64_t i = 0; i < v->length; i++)
    max = fmax(max, row[i].real = row[i].real < 0 && !is_log ? 0 : row[i].real);
  if (max == (is_log ? -INFINITY : 0))
    max = row[v->length - 1].real = !is_log;
  for (int64_t i = 0; i < v->length; i++)
    sum += isnan(row[i].real) ? 0 : is_log ? exp(row[i].real - max) : row[i].real / max;
  if (!(fabs(is_log ? max + log(sum) : max * sum - 1) > ldexp(0.5, -v->format->mantissa)) &&
      max <= !is_log)
    return;
  for (int64_t i = 0; i < v->length; i++)
    row[i].real = !isfinite(row[i].real) ? row[i].real
                  : is_log               ? fmax(row[i].real - max - log(sum), v->low)
                                         : row[i].real / max / sum;
}

static void make_rising(const nf_values *v, nf_number *row) {
  row[0].whole = 0;
  for (int64_t i = 1; i < v->length; i++)
    row[i].whole = i + 1 < v->length ? nf_max(row[i].whole, row[i - 1].whole) : (int64_t)v->high;
}

typedef struct {
  uint64_t key;
  int64_t at;
} entry;

static int by_key(const void *a, const void *b) {
  const entry *p = a, *q = b;
  return p->key != q->key ? (p->key > q->key) - (p->key < q->key)
                          : (p->at > q->at) - (p->at < q->at);
}

// Equal values are moved apart to their neighbours. Only the single values may come again.
static void make_distinct(const nf_values *v) {
  const nf_format *f = v->format;
  entry *all = nf_alloc((size_t)v->count * sizeof *all);
  const uint64_t minus_zero = f->is_integer ? 0 : nf_key(f, f->sign);
  int64_t count = 0;
  for (int64_t i = 0; i < v->count; i++) {
    const nf_bits x = nf_bits_of(f, v->numbers[i]);
    if (!is_single(v, i) && !nf_is_nan(f, x))
      all[count++] = (entry){nf_key(f, nf_is_zero(f, x) ? 0 : x), i};
  }
  qsort(all, (size_t)count, sizeof *all, by_key);
  for (int64_t i = 1; i < count; i++)
    if (all[i].key <= all[i - 1].key)
      all[i].key = all[i - 1].key + (all[i - 1].key < UINT64_MAX) +
                   (minus_zero && all[i - 1].key + 1 == minus_zero);
  uint64_t most = nf_key(f, nf_nearest(f, v->high));
  for (int64_t i = count - 1; i >= 0; most = all[i--].key - 1) {
    all[i].key = all[i].key < most ? all[i].key : most - (minus_zero && most == minus_zero);
    v->numbers[all[i].at] = nf_number_of(f, nf_of_key(f, all[i].key));
  }
  free(all);
}

void nf_fit_to_domain(const nf_values *v) {
  const nf_domain *d = v->domain;
  if (d->kind != NF_ANY_VALUE || d->is_finite)
    fit_elements(v);
  for (int64_t at = 0; d->kind >= NF_SHARES_OF_ONE && at < v->count; at += v->length)
    (d->kind == NF_OFFSETS ? make_rising : normalize)(v, v->numbers + at);
  for (int64_t i = 0; d->is_distinct && d->kind == NF_LISTED && i < v->count; i++)
    nf_set_value(v, i, nf_evaluate(v->binding, d->singles[i % d->single_count]));
  if (d->is_distinct && d->kind <= NF_IN_RANGE)
    make_distinct(v);
}

bool nf_is_in_domains(const nf_input *input, const nf_signature *s) {
  nf_binding b = nf_binding_of(&input->spec);
  b.signature = s;
  for (int t = 0; t < s->input_count; t++) {
    const nf_input *own = nf_part(input, nf_first_part(&input->spec) + t);
    const nf_values v = nf_values_of(&input->spec, &b, t);
    const nf_domain *d = v.domain;
    double before = 0;
    for (int64_t i = 0; (d->kind != NF_ANY_VALUE || d->is_finite) && i < v.count; i++) {
      const double x = nf_to_double(v.format, nf_input_at(own, i));
      const int64_t at = i % v.length;
      if ((d->kind == NF_IN_RANGE && x >= v.low && x <= v.high) ||
          (d->kind == NF_ANY_VALUE && isfinite(x)))
        continue;
      if (!nf_domain_has(&b, d, v.format, x) ||
          (d->kind == NF_OFFSETS && (!at                 ? x != 0
                                     : at + 1 < v.length ? x < before
                                                         : x != v.high)))
        return false;
      before = x;
    }
  }
  return true;
}
