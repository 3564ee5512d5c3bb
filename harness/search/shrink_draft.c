#include "harness/search/shrink_draft.h"

#include "harness/case/named_sizes.h"
#include "harness/search/shrink_numbers.h"

#include <math.h>

static int64_t size_of(const nf_drafting *d, int param) {
  return (int64_t)nf_binding_of(&d->best.spec).params[param];
}

// The largest size up to `most` that the limits and the signature allow, or else the least.
static int64_t allowed_size(const nf_drafting *d, int param, int64_t most) {
  const nf_limits *limits = &d->s->trial->setup->limits;
  nf_spec spec = d->best.spec;
  nf_range range;
  nf_range_of_param(limits, &spec, param, &range);
  nf_set_param(&spec, param, (double)nf_max(nf_range_clamp(range, most), 1));
  if (nf_has_named_sizes(spec.op))
    nf_fit_named_sizes(&spec, limits);
  return (int64_t)nf_binding_of(&spec).params[param];
}

static bool try_cut(nf_drafting *d, int param, nf_span cut) {
  nf_draft proposal;
  return !d->s->stopped && nf_draft_cut(&d->best, param, cut, &proposal) &&
         nf_try_draft(d, proposal);
}

// Cuts the end or the start, or else at a few places between them.
static bool try_size(nf_drafting *d, int param, int64_t wanted, int places) {
  const int64_t size = size_of(d, param), kept = allowed_size(d, param, wanted);
  if (kept >= size)
    return false;
  bool is_taken = try_cut(d, param, (nf_span){kept, size - kept}) ||
                  try_cut(d, param, (nf_span){0, size - kept});
  for (int64_t k = 1, count = nf_min(places, kept); k < count && !is_taken; k++)
    is_taken = try_cut(d, param, (nf_span){kept * k / count, size - kept});
  return is_taken;
}

static void halve_size(nf_drafting *d, int param, bool is_thorough) {
  if (try_size(d, param, 1, 0))
    return;
  for (int64_t cut = size_of(d, param) / 2, last = -1; cut > 0 && !d->s->stopped;) {
    const int64_t size = size_of(d, param), kept = allowed_size(d, param, size - cut);
    if (kept != last && try_size(d, param, kept, size <= 16 ? 16 : is_thorough ? 4 : 2))
      cut = nf_min(cut, size_of(d, param) / 2);
    else
      cut /= 2, last = kept;
  }
}

// A failure need not be monotone in a size, so the small ones and those about tiles are tried too.
static void try_small_sizes(nf_drafting *d, int param) {
  for (int64_t wanted = 2, last = 0; wanted < size_of(d, param) && !d->s->stopped;
       wanted = wanted < 9 || !(wanted & (wanted - 1)) ? wanted + 1 : 2 * wanted - 2) {
    const int64_t kept = allowed_size(d, param, wanted);
    if (kept != last && try_size(d, param, kept, 0))
      return;
    last = kept;
  }
}

static void shrink_sizes(nf_drafting *d, bool is_thorough) {
  const nf_signature *s = nf_signature_of(&d->best.spec);
  for (int k = 0; k < 2 * s->param_count; k++) { // the main size is the dearest, so it comes last
    const int param = k % s->param_count;
    if (!s->params[param].is_dim || (param == nf_main_size(s)) != (k >= s->param_count))
      continue;
    halve_size(d, param, is_thorough);
    if (is_thorough)
      try_small_sizes(d, param);
  }
}

static void shrink_layouts(nf_drafting *d) {
  for (int t = 0; t < NF_MOST_INPUT_TENSORS; t++) {
    if (!d->best.spec.layouts[t])
      continue;
    nf_draft proposal = nf_draft_copy(&d->best);
    proposal.spec.layouts[t] = NF_CONTIGUOUS;
    nf_try_draft(d, proposal);
  }
}

// With --prepare, it is the drawn inputs that shrink, so that every step is legal. A stored case
// holds prepared ones, which may serve as drawn ones too.
static bool can_be_shrunk(nf_shrink *s) {
  const bool has_preparer = nf_has_helper(s->trial->setup, NF_PREPARER);
  nf_input *now = nf_shrink_input(s);
  if (!has_preparer) {
    s->broken = !nf_trial_make_explicit(s->trial, &s->best->c, s->error);
    s->stopped |= s->broken;
    return true;
  }
  nf_input proposal = nf_input_copy(now);
  const bool was_raw = now->spec.is_raw;
  proposal.spec.is_raw = true;
  proposal.spec.fills_unread = false;
  return nf_try_input(s, proposal) || was_raw;
}

bool nf_shrink_arithmetic(nf_shrink *s) {
  enum { MOST_ROUNDS = 6 };
  const nf_spec *spec = &nf_shrink_input(s)->spec;
  const bool is_plain = nf_has_named_sizes(spec->op) || !nf_view_needs(&spec->view);
  if (!nf_view_count(&spec->view))
    return false;
  if (!can_be_shrunk(s))
    return true;
  nf_drafting d = {s, nf_draft_of(nf_shrink_input(s))};
  const bool can_go_on = is_plain || nf_try_input(s, nf_draft_input(&d.best));
  for (int64_t round = 0, steps = -1;
       can_go_on && round < MOST_ROUNDS && (steps != s->steps || round < 2) && !s->stopped;
       round++) {
    steps = s->steps;
    nf_shrink_classes(&d);
    shrink_layouts(&d);
    shrink_sizes(&d, round > 0);
    nf_shrink_numbers(&d);
  }
  nf_draft_free(&d.best);
  return can_go_on;
}

// The bound grows with the sizes, so such an error would pass at larger ones even if it were there.
static bool is_small_error(const nf_failure *f) {
  const nf_format *format = &nf_formats[f->value_type];
  const double due = nf_to_double(format, f->expected.value);
  return f->verdict.kind == NF_INACCURATE &&
         fabs(nf_to_double(format, f->got.value) - due) < fabs(due) / 16;
}

bool nf_needs_other_shape(nf_shrink *s) {
  const nf_input *now = nf_shrink_input(s);
  nf_spec spec = now->spec;
  if (!nf_has_named_sizes(spec.op) || !nf_take_example_sizes(&spec) ||
      is_small_error(&s->best->failure))
    return false;
  const int rows = nf_param_named(nf_signature_of(&spec), "rows");
  if (rows >= 0 && nf_limits_refusal(&s->trial->setup->limits, &spec))
    spec.params[rows] = now->spec.params[rows];
  nf_spec_fit(&spec);
  if (nf_limits_refusal(&s->trial->setup->limits, &spec))
    return false;
  nf_draft small = nf_draft_of(now), large = nf_draft_repeated(&small, &spec);
  const nf_outcome *outcome = nf_shrink_run(s, nf_draft_input(&large));
  nf_draft_free(&small);
  nf_draft_free(&large);
  return outcome && outcome->judged && !outcome->failure_count;
}
