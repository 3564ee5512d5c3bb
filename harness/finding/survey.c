#include "harness/finding/survey.h"

#include "harness/case/extra_pattern.h"
#include "reference/values.h"

#include <string.h>

// Findings of up to SHORT elements share one survey, which tries each such length.
enum { SHORT = 3, LONGEST = 4200, MOST_BYTES = 1 << 20 };

static nf_finding *next_due(const nf_triage *t) {
  for (int i = 0; i < t->findings->count; i++)
    if (t->findings->items[i]->target == t->target && !t->findings->items[i]->is_surveyed &&
        !t->findings->items[i]->known)
      return t->findings->items[i];
  return NULL;
}

bool nf_survey_is_due(const nf_triage *t) { return next_due(t) != NULL; }

static bool can_be_surveyed(const nf_finding *f) {
  const nf_witness *w = &f->witness;
  return w->is_minimal && !nf_is_arithmetic(f->traits.op) && w->failure.slice >= 0 &&
         !w->c.before && !w->c.is_fresh && w->c.repeat == 1 && !w->is_racy && !f->traits.layout &&
         f->traits.rows <= nf_max(f->target->setup.limits.rows.min, 1) &&
         f->traits.length <= LONGEST && !f->target->setup.compiles_per_shape;
}

typedef struct {
  const nf_triage *triage;
  nf_outcome outcome;
  nf_failure seen[512]; // of the current op, dtype and length
  int seen_count;
  bool is_cut_short;
} survey;

// Slice k has one special value at a position, and another everywhere else.
static nf_input generate(const nf_spec *spec, const nf_limits *limits, int64_t at, int64_t first) {
  const nf_format *f = nf_spec_format(spec);
  const int64_t n = nf_view_length(&spec->view);
  const nf_arrays arrays = nf_arrays_new(spec);
  for (int64_t row = 0, k = first; row < nf_view_slices(&spec->view); row++, k++) {
    unsigned char *slice = (unsigned char *)arrays.values[0] + row * n * f->size;
    nf_fill(f->size, slice, n,
            nf_special(f, nf_op_is_max(spec->op), (int)(k / NF_SPECIAL_COUNT % NF_SPECIAL_COUNT)));
    nf_store(f->size, slice, at,
             nf_special(f, nf_op_is_max(spec->op), (int)(k % NF_SPECIAL_COUNT)));
  }
  nf_generate_extras(nf_fixed_extras(spec, n, 0), spec, arrays.values);
  nf_limits_fit_values(limits, spec, arrays.values);
  return nf_input_from_arrays(spec, &arrays);
}

static bool is_first_of_form(survey *s, const nf_failure *failure) {
  for (int i = 0; i < s->seen_count; i++)
    if (nf_same_form(&s->seen[i], failure))
      return false;
  s->is_cut_short |= s->seen_count == NF_COUNT(s->seen);
  s->seen[s->is_cut_short ? 0 : s->seen_count++] = *failure;
  return true;
}

static bool try_position(survey *s, nf_spec spec, int64_t n, int64_t at, nf_error *error) {
  const nf_triage *t = s->triage;
  const nf_limits *limits = &t->target->setup.limits;
  const int64_t fit = nf_min(limits->max_bytes, MOST_BYTES) / (n * nf_spec_format(&spec)->size);
  const int64_t rows = nf_range_clamp(limits->rows, nf_max(nf_min(fit, 2LL * NF_SPECIAL_COUNT), 1));
  bool ok = true;
  spec.view = nf_view_of_rows(nf_family_of(spec.op)->form == NF_FLAT_ARRAY ? 1 : rows, n);
  if (nf_extra_count(&spec))
    nf_spec_fix(&spec, n, 0);
  nf_spec_fit(&spec);
  for (int64_t first = 0;
       ok && !s->is_cut_short && first < (int64_t)NF_SPECIAL_COUNT * (n > 1 ? NF_SPECIAL_COUNT : 1);
       first += nf_view_slices(&spec.view)) {
    nf_case c = {{generate(&spec, limits, at, first)}, .repeat = 1};
    ok = nf_trial_run_case(t->trial, &c, &s->outcome, error);
    for (int i = 0; ok && i < s->outcome.failure_count && !s->is_cut_short; i++) {
      if (!is_first_of_form(s, &s->outcome.failures[i]))
        continue;
      nf_witness w = {nf_case_copy(&c), s->outcome.failures[i]};
      nf_outcome_message(&s->outcome, &w.failure, w.message);
      ok = nf_triage_run(t, &w, true, 0, error);
      s->is_cut_short |= nf_triage_is_late(t);
    }
    s->is_cut_short |=
        nf_triage_is_late(t) || (s->outcome.failure_count && s->outcome.failures[0].slice < 0);
    nf_case_free(&c);
  }
  return ok;
}

static bool try_length(survey *s, const nf_finding *f, int64_t n, nf_error *error) {
  const nf_limits *limits = &f->target->setup.limits;
  const nf_spec *found = &nf_case_input(&f->witness.c)->spec;
  const int64_t own = nf_min(f->witness.failure.winner, n - 1);
  bool ok = true;
  for (int k = 0; ok && k < nf_op_count * NF_DTYPE_COUNT && nf_range_has(limits->length, n); k++) {
    if (nf_is_arithmetic(k / NF_DTYPE_COUNT))
      continue;
    nf_spec spec = {k / NF_DTYPE_COUNT, (nf_dtype)(k % NF_DTYPE_COUNT)};
    if (!nf_limits_take(limits, spec.op, spec.dtype) ||
        nf_family_of(spec.op) != nf_family_of(found->op))
      continue;
    if (spec.op == found->op &&
        (spec.dtype == found->dtype || nf_ops[spec.op]->params->kind != NF_ELEMENT))
      memcpy(spec.params, found->params, sizeof spec.params);
    s->seen_count = 0;
    for (int64_t at = 0; ok && at < n; at = n <= SHORT || at >= n - 1 ? at + 1
                                            : at < own                ? own
                                                                      : n - 1)
      ok = try_position(s, spec, n, at, error);
  }
  return ok;
}

static bool is_covered_by(const nf_finding *f, const nf_finding *surveyed) {
  return f->target == surveyed->target && nf_same_family(&f->traits, &surveyed->traits) &&
         can_be_surveyed(f) &&
         nf_max(f->traits.length, SHORT) == nf_max(surveyed->traits.length, SHORT);
}

bool nf_survey(const nf_triage *t, nf_error *error) {
  nf_finding *f = next_due(t);
  f->is_surveyed = true;
  if (!can_be_surveyed(f))
    return true;
  survey *s = nf_alloc(sizeof *s);
  s->triage = t;
  bool ok = nf_triage_start(t, error);
  for (int64_t n = f->traits.length <= SHORT ? 1 : f->traits.length;
       ok && n <= nf_max(f->traits.length, SHORT); n++)
    ok = try_length(s, f, n, error);
  for (int i = 0; i < t->findings->count; i++) {
    nf_finding *other = t->findings->items[i];
    if (!is_covered_by(other, f))
      continue;
    other->is_surveyed = other->is_unsaved = true;
    for (int k = 0; k < other->forms.count; k++)
      other->forms.entries[k].is_exact |= ok && !s->is_cut_short;
  }
  free(s);
  return ok;
}
