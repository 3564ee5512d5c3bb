#include "harness/finding/known.h"

#include "harness/search/failure_text.h"
#include "reference/values.h"

#include <string.h>

// "mine.cu:f" also names "src/mine.cu:f", so that a run from another folder matches.
static bool names_target(const char *entry, const char *target) {
  size_t extra = strlen(target) - strlen(entry);
  return nf_ends_with(target, entry) &&
         (extra == 0 || (strchr(entry, '.') && target[extra - 1] == '/'));
}

// Compares only as many components as `bound` has, so that 2.11.3 is within 2.11.
static int compare_versions(const char *version, const char *bound) {
  char *v = (char *)version, *b = (char *)bound;
  while (*b && *b != ':') {
    const long have = strspn(v, "0123456789") ? strtol(v, &v, 10) : 0, want = strtol(b, &b, 10);
    if (have != want)
      return have < want ? -1 : 1;
    v += *v == '.';
    b += *b == '.';
  }
  return 0;
}

// The library's version is the first number in `text` that starts a word.
static bool is_in_versions(const char *range, const char *text) {
  const char *version = text, *colon = strchr(range, ':');
  while (*version && !(strspn(version, "0123456789") && (version == text || version[-1] == ' ')))
    version++;
  return !*range || (*version && compare_versions(version, range) >= 0 &&
                     compare_versions(version, colon ? colon + 1 : range) <= 0);
}

bool nf_known_applies(const nf_known_entry *e, const nf_target_desc *target) {
  const bool on_device = strcasecmp(e->device, "cuda") == 0
                             ? nf_is_cuda(target->setup.worker.device)
                             : strcasestr(target->device, e->device) != NULL;
  return names_target(e->target, target->name) && on_device &&
         is_in_versions(e->versions, target->version) &&
         (!*e->contract || strcasecmp(e->contract, target->setup.contract.name) == 0);
}

static bool is_of(const nf_known_entry *e, const nf_failure *f) {
  return e->kind == f->verdict.kind &&
         e->severity != (f->verdict.hazard ? NF_VIOLATION : NF_HAZARD) &&
         !nf_causes_differ(e->cause, f->cause);
}

static const char *output_of(const nf_witness *w) {
  return nf_is_arithmetic(nf_case_input(&w->c)->spec.op) && nf_output_name(w) ? nf_output_name(w)
                                                                              : "";
}

static bool is_wrong_number(nf_kind kind) {
  return kind == NF_NAN_RETURNED || kind == NF_WRONG_VALUE || kind == NF_INACCURATE;
}

// An overflow may end in any wrong number, and a NaN or an infinity acts alike in every dtype.
static bool covers_arithmetic(const nf_known_entry *e, const nf_witness *w,
                              const nf_traits *traits) {
  nf_traits own = e->traits;
  own.length = nf_range_clamp(e->length, traits->length);
  own.rows = nf_range_clamp(e->rows, traits->rows);
  const bool is_of_magnitude = own.classes & NF_HOLDS_MAGNITUDE;
  return w->failure.slice >= 0 && nf_needs_all_of(traits, &own) &&
         (w->is_minimal || traits->classes == own.classes) &&
         (is_of(e, &w->failure) ||
          (own.classes && is_wrong_number(e->kind) && is_wrong_number(w->failure.verdict.kind))) &&
         (e->dtypes >> traits->dtype & 1 || (own.classes && !is_of_magnitude));
}

// A crash at a known crash's place matches whatever its input; so does any result of a known race.
const nf_known_entry *nf_known_match(const nf_known *known, const nf_target_desc *target,
                                     const nf_witness *w) {
  const nf_traits traits = known->count ? nf_traits_of(&w->c) : (nf_traits){0};
  for (int i = 0; i < known->count && !w->is_regression; i++) {
    const nf_known_entry *e = &known->entries[i];
    const bool is_alike = (e->ops >> traits.op) & 1 && (e->dtypes >> traits.dtype) & 1 &&
                          nf_range_has(e->length, traits.length) &&
                          nf_range_has(e->rows, traits.rows) &&
                          nf_same_preconditions(&e->traits, &traits);
    if (*e->output && w->failure.slice >= 0 && !e->is_race && strcmp(e->output, output_of(w)) != 0)
      continue;
    if (((is_of(e, &w->failure) && (is_alike || nf_cause_has_place(e->cause))) ||
         (nf_is_arithmetic(traits.op) && covers_arithmetic(e, w, &traits)) ||
         (e->race && e->race == w->failure.cause) ||
         (e->is_race && w->is_racy && !w->never_passes && !w->failure.cause &&
          e->dtypes >> traits.dtype & 1 && nf_same_family(&e->traits, &traits))) &&
        nf_known_applies(e, target))
      return e;
  }
  return NULL;
}

const nf_known_entry *nf_known_near(const nf_known *known, const nf_target_desc *target,
                                    const nf_witness *w) {
  const int64_t length = nf_view_length(&nf_case_input(&w->c)->spec.view);
  for (const nf_known_entry *e = known->entries; e && e < known->entries + known->count; e++)
    if (is_of(e, &w->failure) &&
        nf_family_of(e->traits.op) == nf_family_of(nf_case_input(&w->c)->spec.op) &&
        nf_is_near(length, nf_range_clamp(e->length, length)) && nf_known_applies(e, target))
      return e;
  return NULL;
}

bool nf_known_has_any(const nf_known *known, const nf_target_desc *target, bool is_loose) {
  for (int i = 0; i < known->count; i++)
    if (nf_known_applies(&known->entries[i], target) && !(is_loose && known->entries[i].is_exact))
      return true;
  return false;
}

static nf_range widened(nf_range range, int64_t n) {
  return (nf_range){nf_min(range.min, n), nf_max(range.max, n), 1};
}

static bool is_close(nf_range range, int64_t n) {
  return n <= 4 * range.min + 4 && range.max <= 4 * n + 4;
}

void nf_known_cover(nf_known *known, const nf_target_desc *target, const nf_witness *w) {
  enum { MOST_FORMS = 256 };
  const nf_case *c = &w->c;
  const nf_traits t = nf_traits_of(c);
  for (int k = 0; k < known->count; k++) {
    nf_known_entry *e = &known->entries[k];
    if (is_of(e, &w->failure) && nf_same_preconditions(&e->traits, &t) &&
        strcmp(e->output, output_of(w)) == 0 && is_close(e->length, t.length) &&
        is_close(e->rows, t.rows)) {
      e->is_race |= w->is_racy;
      e->ops |= nf_bit(t.op);
      e->dtypes |= 1U << t.dtype;
      e->length = widened(e->length, t.length);
      e->rows = widened(e->rows, t.rows);
      return;
    }
  }
  if (known->count >= MOST_FORMS)
    return;
  for (int i = 0; i <= c->before; i++)
    if (nf_total_stored_count(&c->calls[i]) > 1 << 16)
      return;
  known->entries = nf_realloc(known->entries, (size_t)(known->count + 1) * sizeof *known->entries);
  nf_known_entry *e = &known->entries[known->count++];
  *e = (nf_known_entry){nf_strdup(target->name),
                        nf_strdup(""),
                        nf_strdup(""),
                        nf_strdup(""),
                        nf_strdup(""),
                        nf_strdup(target->setup.contract.name),
                        w->failure.verdict.kind,
                        nf_alloc(sizeof *c),
                        t,
                        nf_bit(t.op),
                        1U << t.dtype,
                        {t.length, t.length, 1},
                        {t.rows, t.rows, 1},
                        w->failure.verdict.hazard ? NF_HAZARD : NF_VIOLATION,
                        .is_race = w->is_racy || w->failure.verdict.kind == NF_RACE,
                        .cause = w->failure.cause};
  *e->sample = nf_case_copy(c);
  nf_copy_text(e->output, sizeof e->output, output_of(w));
}

static bool spans(nf_range a, nf_range b) {
  return a.step == 1 && a.min <= b.min && a.max >= b.max;
}

bool nf_known_includes(const nf_known_entry *a, const nf_known_entry *b) {
  return a->kind == b->kind && strcmp(a->output, b->output) == 0 &&
         (!a->line || (b->line && strcmp(a->line, b->line) == 0)) && a->is_race >= b->is_race &&
         (!a->severity || a->severity == b->severity) && strcmp(a->target, b->target) == 0 &&
         strcmp(a->contract, b->contract) == 0 && strcmp(a->device, b->device) == 0 &&
         strcmp(a->versions, b->versions) == 0 && !(b->ops & ~a->ops) &&
         !(b->dtypes & ~a->dtypes) && spans(a->length, b->length) && spans(a->rows, b->rows) &&
         nf_same_preconditions(&a->traits, &b->traits) &&
         (!nf_kind_has_cause(a->kind) || // each cause needs its own case
          (memcmp(&nf_case_input(a->sample)->spec.view, &nf_case_input(b->sample)->spec.view,
                  sizeof(nf_view)) == 0 &&
           nf_input_same_values(nf_case_input(a->sample), nf_case_input(b->sample))));
}

void nf_known_free(nf_known *known) {
  for (int k = 0; k < known->count; k++) {
    nf_known_entry *e = &known->entries[k];
    nf_case_free(e->sample);
    json_decref(e->chart);
    void *const parts[] = {e->target,   e->reason,   e->link,   e->device,
                           e->versions, e->contract, e->sample, e->line};
    for (int i = 0; i < NF_COUNT(parts); i++)
      free(parts[i]);
  }
  free(known->entries);
}
