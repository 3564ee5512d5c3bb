#include "harness/search/shrink_numbers.h"

#include "reference/values.h"

#include <math.h>
#include <stdio.h>

// What becomes of one float; the rest of the struct is for it to use.
typedef struct change {
  double (*of)(const struct change *c, double x, int64_t at);
  int tensor; // or -1 for all
  unsigned classes;
  double from, to;
} change;

static bool try_change(nf_drafting *d, change c) {
  if (d->s->stopped)
    return false;
  nf_draft proposal = nf_draft_copy(&d->best);
  const nf_binding b = nf_binding_of(&proposal.spec);
  for (int t = 0; t < b.signature->input_count; t++) {
    const nf_values v = nf_draft_values(&proposal, &b, t);
    for (int64_t i = 0; !v.format->is_integer && (c.tensor < 0 || c.tensor == t) && i < v.count;
         i++)
      v.numbers[i].real = c.of(&c, v.numbers[i].real, i);
  }
  return nf_try_draft(d, proposal);
}

static double make_ordinary(const change *c, double x, int64_t at) {
  int unused;
  return !(nf_arithmetic_class(x) & c->classes) ? x
         : isfinite(x)                          ? 2 * frexp(x, &unused)
                                                : (x < 0 ? -1 : 1) * (1 + (double)(at % 4) / 4);
}

void nf_shrink_classes(nf_drafting *d) {
  static const unsigned all[] = {~0U, NF_HOLDS_NAN, NF_HOLDS_INF, NF_HOLDS_MAGNITUDE};
  for (int i = 0; i < NF_COUNT(all); i++)
    if (nf_input_classes(nf_shrink_input(d->s)) & all[i])
      try_change(d, (change){make_ordinary, -1, all[i]});
}

// Sets a span to 0 or 1, or to the nearest that its domain has; but no 0 to 1.
static bool try_plain(nf_drafting *d, int tensor, nf_span span, double plain) {
  nf_draft proposal = nf_draft_copy(&d->best);
  const nf_binding b = nf_binding_of(&proposal.spec);
  const nf_values v = nf_draft_values(&proposal, &b, tensor);
  const double zero = fmin(fmax(0, v.low), v.high);
  for (int64_t i = span.start; i < span.start + span.size; i++)
    if (plain == 0 || nf_value_at(&v, i) != zero)
      nf_set_value(&v, i, fmin(fmax(plain, v.low), v.high));
  return nf_try_draft(d, proposal);
}

// Halves the spans that cannot be made plain as a whole, breadth first.
static void make_plain(nf_drafting *d, int tensor) {
  enum { MOST_SPANS = 64 };
  const nf_binding b = nf_binding_of(&d->best.spec);
  nf_span queue[2 * MOST_SPANS + 1] = {{0, (int64_t)nf_tensor_count(&b, tensor)}};
  for (int next = 0, count = 1; next < count && next < MOST_SPANS && !d->s->stopped; next++) {
    const nf_span span = queue[next];
    const nf_values v = nf_draft_values(&d->best, &b, tensor);
    bool is_even = true;
    for (int64_t i = 1; i < span.size; i++)
      is_even &= v.numbers[span.start + i].whole == v.numbers[span.start].whole;
    if (try_plain(d, tensor, span, 0) || try_plain(d, tensor, span, 1) ||
        (is_even && span.size > 8) || span.size == 1)
      continue;
    queue[count++] = (nf_span){span.start, span.size / 2};
    queue[count++] = (nf_span){span.start + span.size / 2, span.size - span.size / 2};
  }
}

static double with_digits(double x, int digits) {
  char text[40];
  snprintf(text, sizeof text, "%.*e", digits - 1, x);
  return strtod(text, NULL);
}

static double round_off(const change *c, double x, int64_t at) {
  (void)at;
  return c->to ? with_digits(x, (int)c->to) : nearbyint(x) + 0;
}

static double rescale(const change *c, double x, int64_t at) {
  (void)at;
  return nf_arithmetic_class(x) == NF_HOLDS_MAGNITUDE && (fabs(x) > 1) == (c->to < 1)
             ? copysign(c->to < 1 ? fmax(fabs(x) * c->to, 1) : fmin(fabs(x) * c->to, 1), x)
             : x;
}

static double replace(const change *c, double x, int64_t at) {
  (void)at;
  return fabs(x) == c->from ? copysign(c->to, x) : x;
}

// The magnitude that is farthest from ordinary, but nearer than `bound`; or 0.
static double most_extreme(const nf_drafting *d, double bound) {
  const nf_binding b = nf_binding_of(&d->best.spec);
  double found = 0;
  for (int t = 0; t < b.signature->input_count; t++) {
    const nf_values v = nf_draft_values(&d->best, &b, t);
    for (int64_t i = 0; !v.format->is_integer && i < v.count; i++) {
      const double size = fabs(v.numbers[i].real);
      if (nf_arithmetic_class(size) == NF_HOLDS_MAGNITUDE && fabs(log(size)) < bound &&
          (!found || fabs(log(size)) > fabs(log(found))))
        found = size;
    }
  }
  return found;
}

// All move toward 1 together, as a fault may need them to keep their ratios. Then the farthest move
// alone, by bisection to two or three digits.
static void shrink_magnitudes(nf_drafting *d) {
  enum { MOST_ALONE = 3 };
  for (int step = 256; step > 0; step /= 2)
    for (int sign = -1; sign <= 1; sign += 2)
      while (most_extreme(d, INFINITY) && fabs(log2(most_extreme(d, INFINITY))) >= step &&
             try_change(d, (change){rescale, -1, .to = ldexp(1, sign * step)})) {
      }
  double bound = INFINITY, fails;
  for (int k = 0; k < MOST_ALONE && (fails = most_extreme(d, bound)); k++) {
    for (double passes = 1, next; fabs(log(fails / passes)) > 0.02 && !d->s->stopped;) {
      next = with_digits(sqrt(fails) * sqrt(passes), fails > 100 && fails < 1000 ? 3 : 2);
      next = next > 1 ? nearbyint(next) : next;
      if (next == passes || fabs(log(next)) >= fabs(log(fails)))
        break;
      if (try_change(d, (change){replace, -1, .from = fails, next}))
        fails = most_extreme(d, fabs(log(next)) + 0.01);
      else
        passes = next;
      if (!fails)
        break;
    }
    bound = fails ? fabs(log(fails)) : bound;
  }
}

static void shrink_scalars(nf_drafting *d) {
  const nf_signature *s = nf_signature_of(&d->best.spec);
  for (int i = 0; i < s->param_count; i++) {
    const double was = nf_binding_of(&d->best.spec).params[i],
                 wanted[] = {0, 1, nearbyint(was / 2), with_digits(was, 1)};
    for (int k = 0;
         s->params[i].is_scalar && !s->params[i].is_dim && k < NF_COUNT(wanted) && was != wanted[k];
         k++) {
      nf_draft proposal = nf_draft_copy(&d->best);
      nf_set_param(&proposal.spec, i, wanted[k]);
      nf_spec_fit(&proposal.spec);
      if (nf_try_draft(d, proposal))
        break;
    }
  }
}

void nf_shrink_numbers(nf_drafting *d) {
  const nf_signature *s = nf_signature_of(&d->best.spec);
  shrink_scalars(d);
  for (int t = 0; t < s->input_count; t++)
    make_plain(d, t);
  shrink_magnitudes(d);
  for (int t = 0; t < s->input_count; t++)
    for (int digits = 0; digits <= 3 && !try_change(d, (change){round_off, t, .to = digits});)
      digits++;
}
