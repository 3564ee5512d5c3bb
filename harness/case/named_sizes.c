#include "harness/case/named_sizes.h"

#include "reference/binding.h"
#include "reference/values.h"

#include <math.h>

static int64_t fit_size(nf_range range, int64_t size, int64_t unit) {
  const int64_t first = nf_range_clamp(range, nf_max(size / unit, 1) * unit);
  for (int64_t n = first, tries = 0; tries < 4096 && n <= range.max;
       n = nf_range_next(range, n), tries++)
    if (n > 0 && n % unit == 0)
      return n;
  return first;
}

void nf_fit_named_sizes(nf_spec *spec, const nf_limits *limits) {
  const nf_signature *s = nf_signature_of(spec);
  for (int i = 0; i < 2 * s->param_count; i++) { // a unit may be a later size
    const int param = i % s->param_count;
    const nf_declaration *d = &s->params[param];
    const nf_binding b = nf_binding_of(spec);
    const int64_t unit = (int64_t)fmin(fmax(nf_evaluate(&b, d->unit), 1), 0x1p40);
    nf_range range;
    if (nf_range_of_param(limits, spec, param, &range) || d->unit ||
        (d->is_dim && spec->params[param] < 1))
      spec->params[param] = d->is_dim ? fit_size(range, spec->params[param], unit)
                                      : nf_range_clamp(range, spec->params[param]);
  }
  nf_spec_fit(spec);
}

bool nf_take_example_sizes(nf_spec *spec) {
  const nf_signature *s = nf_signature_of(spec);
  bool has_any = false;
  for (int i = 0; i < s->param_count; i++) {
    has_any |= s->params[i].example > 0;
    spec->params[i] = s->params[i].example ? s->params[i].example : spec->params[i];
  }
  nf_spec_fit(spec);
  return has_any;
}

static double draw_between(double low, double high, bool is_whole, nf_rng *rng) {
  const double share = (double)(nf_random(rng) >> 11) * 0x1p-53;
  low = fmax(low, -0x1p62);
  high = fmin(high, 0x1p62);
  const int64_t count = (int64_t)fmin(fmax(high - low + 1, 1), 0x1p40);
  switch (nf_below(rng, 6)) {
  case 0:
    return low;
  case 1:
    return high;
  case 2:
    return is_whole ? low + (double)nf_draw_near_tile(rng, count) - (low > 0)
                    : low + (high - low) / 2;
  case 3:
  case 4:
    return is_whole  ? low + (double)nf_below_log(rng, count)
           : low > 0 ? low * pow(high / low, share)
                     : low + (high - low) * share * share;
  default:
    return low + (high - low) * share;
  }
}

static void draw_scalar(nf_spec *spec, int param, nf_rng *rng) {
  const nf_binding b = nf_binding_of(spec);
  const nf_declaration *d = &b.signature->params[param];
  const nf_domain *domain = &d->domain;
  const nf_format *f = &nf_formats[nf_held_dtype(spec, d)];
  if (domain->kind == NF_LISTED || (domain->single_count && nf_one_in(rng, 4)))
    nf_set_param(spec, param,
                 nf_evaluate(&b, domain->singles[nf_below(rng, domain->single_count)]));
  else if (domain->kind == NF_IN_RANGE)
    nf_set_param(spec, param,
                 draw_between(nf_evaluate(&b, domain->low), nf_evaluate(&b, domain->high),
                              f->is_integer, rng));
  else if (d->is_dim)
    nf_set_param(spec, param, (double)nf_draw_near_tile(rng, 64));
  else if (nf_one_in(rng, 8))
    nf_set_param(spec, param, nf_to_double(f, nf_draw_special(rng, f, true)));
  else if (f->is_integer)
    nf_set_param(spec, param,
                 (double)nf_below_log(rng, (int64_t)1 << (f->size > 4 ? 52 : 8 * f->size - 1)));
  else
    nf_set_param(spec, param, draw_between(-2, 2, false, rng));
}

static int64_t draw_other_size(const nf_limits *limits, const nf_spec *spec, int param,
                               int64_t most, nf_rng *rng) {
  nf_range range;
  nf_range_of_param(limits, spec, param, &range);
  if (range.listed)
    return range.list[nf_below(rng, range.listed)];
  const int64_t steps = nf_one_in(rng, 3) ? nf_draw_near_tile(rng, nf_max(most / range.step, 1))
                                          : 1 + nf_below_log(rng, 8);
  return nf_range_clamp(range, nf_max(range.min, 1) + (steps - 1) * range.step);
}

void nf_draw_named_sizes(nf_spec *spec, const nf_limits *limits, int64_t rows, int64_t length,
                         nf_rng *rng) {
  const nf_signature *s = nf_signature_of(spec);
  const int main = nf_main_size(s);
  int others[NF_MOST_PARAMS], count = 0, of_rows = 0;
  for (int i = 0; i < s->param_count; i++) {
    spec->params[i] = 1;
    of_rows = strcmp(s->params[i].name, "rows") == 0 && i != main ? count : of_rows;
    if (i != main && !s->params[i].is_scalar)
      others[count++] = i;
  }
  // A small case may be a few times larger than was asked, so that its other sizes vary too.
  int64_t room = nf_max(rows, (1 << 14) / nf_max(length, 64));
  for (int k = 0, first = (int)nf_below(rng, nf_max(count, 1)); k < count; k++) {
    const int i = (first + k) % count;
    if (i == of_rows)
      continue;
    const int64_t size = spec->params[others[i]] =
        draw_other_size(limits, spec, others[i], nf_min(room, 256), rng);
    room = nf_max(room / size, 1);
    rows = nf_max(rows / size, nf_min(rows, nf_min(room, 3)));
  }
  if (count)
    spec->params[others[of_rows < count ? of_rows : 0]] = nf_max(rows, 1);
  if (main >= 0)
    spec->params[main] = nf_max(length, 1);
  if (count > 1 && nf_one_in(rng, 6)) { // another size is the long one
    int64_t *other = &spec->params[others[nf_below(rng, count)]];
    spec->params[main] = *other;
    *other = nf_max(length, 1);
  }
  if (nf_one_in(rng, 4) && nf_take_example_sizes(spec) && count && !nf_one_in(rng, 8))
    spec->params[others[of_rows < count ? of_rows : 0]] = nf_min(nf_max(rows, 1), 4);
  nf_fit_named_sizes(spec, limits);
  for (int i = 0; i < s->param_count; i++)
    if (s->params[i].is_scalar && (i != main || s->params[i].domain.kind != NF_ANY_VALUE))
      draw_scalar(spec, i, rng);
  for (int t = 0; t < s->input_count; t++)
    spec->layouts[t] =
        (uint8_t)(s->tensors[t].is_strided && nf_one_in(rng, 2) ? nf_below(rng, NF_LAYOUT_COUNT)
                                                                : 0);
  nf_fit_named_sizes(spec, limits);
}
