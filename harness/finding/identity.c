#include "harness/finding/identity.h"

#include "harness/base/files.h"
#include "harness/case/case_file.h"

#include <math.h>
#include <xxhash.h>

static bool is_near(int64_t a, int64_t b) { return a < 2 * b + 1 && b < 2 * a + 1; }

static double total(nf_fault f) { return (double)f.traits.rows * (double)f.traits.length; }

nf_fault nf_fault_of(const nf_witness *w) {
  nf_fault f = {w->failure.verdict,
                nf_traits_of(&w->c),
                w->failure.slice >= 0,
                w->is_racy || w->failure.verdict.kind == NF_RACE,
                w->needs_total,
                w->failure.cause,
                .reported = w->failure.verdict,
                w->is_minimal,
                w->c.repeat > 1};
  if (w->plain_verdict.kind != NF_PASS) {
    f.verdict = w->plain_verdict;
    f.traits.classes = w->plain_classes;
  }
  return f;
}

// One missing barrier may leave several writes unordered, all with one read.
void nf_fault_set_line(nf_fault *f, const json_t *where) {
  const char *sort = nf_text_at(where, "sort");
  const json_t *place =
      json_is_object(json_object_get(where, "other")) ? json_object_get(where, "other") : where;
  f->is_at_fault =
      strcmp(sort, "lost") == 0 || strcmp(sort, "changed") == 0 || strcmp(sort, "index") == 0;
  const bool is_a_choice = strcmp(sort, "lost") == 0 || strcmp(sort, "constant") == 0;
  char *name = nf_sprintf("%s:%lld %s %s", nf_base_name(nf_text_at(place, "file")),
                          (long long)nf_integer_at(place, "line"), f->is_at_fault ? "" : sort,
                          is_a_choice ? nf_text_at(where, "about") : "");
  // finding.json keeps `is_at_fault` in the lowest bit.
  // Any fault may end at the store of an output.
  f->line =
      *sort && strcmp(sort, "output") != 0 ? (uint32_t)XXH3_64bits(name, strlen(name)) << 2 | 2 : 0;
  free(name);
}

// Rule 4. An index out of range harms callers more than any wrong result that it could join.
static bool shares_line(nf_fault a, nf_fault b) {
  return a.line && a.line == b.line &&
         (b.verdict.kind != NF_INDEX_OUT_OF_RANGE || a.verdict.kind == b.verdict.kind) &&
         (a.is_at_fault || a.verdict.kind == NF_RACE || b.verdict.kind == NF_READ_OUTSIDE ||
          (is_near(a.traits.length, b.traits.length) && is_near(a.traits.rows, b.traits.rows) &&
           a.traits.layout == b.traits.layout));
}

// Rules 6 and 7.
static bool are_alike(nf_fault a, nf_fault b) {
  const nf_traits *s = &a.traits, *t = &b.traits;
  const unsigned common = s->layout & t->layout; // one layout may merely add to the other
  if (nf_causes_differ(a.cause, b.cause) || (nf_cause_has_place(a.cause) && b.cause))
    return a.cause == b.cause;
  if (!nf_same_family(s, t))
    return false;
  if (a.is_racy && b.is_racy) // a race may give any result
    return true;
  if (nf_is_arithmetic(s->op))
    return a.is_of_a_slice == b.is_of_a_slice && nf_needs_all_of(t, s) &&
           (s->classes == t->classes || nf_same_verdict(a.verdict, b.verdict) || s->length > 8 ||
            s->layout);
  if (a.is_at_fault && b.is_at_fault && a.line != b.line)
    return false;
  if (s->classes != t->classes || s->has_history != t->has_history ||
      (s->layout != t->layout && (!common || (common != s->layout && common != t->layout))))
    return false;
  if (common & (NF_TAKES_STRIDES | NF_TAKES_REVERSED | NF_TAKES_BROADCAST) && a.is_of_a_slice &&
      b.is_of_a_slice)
    return true;
  // Where the total size decides, many shapes are minimal, and each is just past that total.
  if (a.needs_total && b.needs_total && nf_same_verdict(a.verdict, b.verdict) &&
      fmax(total(a), total(b)) <= 1.1 * fmin(total(a), total(b)))
    return true;
  if (!is_near(s->rows, t->rows))
    return false;
  // One fault shows in each op and dtype that shares its code. Its least length then varies a
  // little, or with the element size where the kernel works in bytes.
  if (nf_same_verdict(a.verdict, b.verdict))
    return is_near(s->length, t->length) ||
           is_near(s->length * nf_formats[s->dtype].size, t->length * nf_formats[t->dtype].size);
  // Elements that are lost or mixed up spoil the result in many ways. Such failures are linked only
  // by an unusual shape that they all need: any two faults may share a tiny, plain one.
  const bool is_unusual = nf_min(s->length, t->length) > 8 || s->rows > 1 || common;
  return a.is_of_a_slice && b.is_of_a_slice && is_unusual && llabs(s->length - t->length) <= 4;
}

// Rule 8.
static bool is_past_total(nf_fault cause, nf_fault other) {
  return !other.is_minimal && cause.needs_total && total(other) >= total(cause) &&
         nf_same_verdict(cause.verdict, other.verdict) &&
         nf_same_preconditions(&cause.traits, &other.traits);
}

bool nf_joins(nf_fault finding, nf_fault failure, bool share_known_entry) {
  const bool is_race = failure.verdict.kind == NF_RACE,
             same_kind = nf_same_verdict(finding.reported, failure.reported);
  if (finding.reported.hazard > failure.reported.hazard || (is_race && !finding.cause))
    return false;
  if (nf_causes_differ(finding.cause, failure.cause))
    return is_race && shares_line(finding, failure);
  const bool is_comparable = same_kind ||
                             (finding.is_minimal && failure.is_minimal && !finding.is_replayed) ||
                             (finding.verdict.kind == NF_RACE && failure.is_racy);
  return share_known_entry || (same_kind && finding.is_flaky && failure.is_flaky) ||
         shares_line(finding, failure) || (is_comparable && are_alike(finding, failure)) ||
         is_past_total(finding, failure);
}

bool nf_are_one_finding(nf_fault a, nf_fault b) {
  const bool same_kind = nf_same_verdict(a.reported, b.reported);
  if (same_kind && ((a.is_flaky && b.is_flaky) || is_past_total(a, b) || is_past_total(b, a)))
    return true;
  return a.is_regression == b.is_regression &&
         (same_kind || (a.is_minimal && b.is_minimal && a.reported.hazard == b.reported.hazard)) &&
         (shares_line(a, b) || are_alike(a, b));
}

void nf_finding_id(const nf_target_desc *target, const nf_witness *w, char id[48]) {
  char *input = nf_case_print(&w->c), *contract = nf_json_print(target->contract);
  char *all = nf_sprintf("%s\n%s\n%s\n%s", target->name, target->device, contract, input);
  snprintf(id, 48, "%s-%08x", nf_kinds[w->failure.verdict.kind].name,
           (unsigned)XXH3_64bits(all, strlen(all)));
  free(input);
  free(contract);
  free(all);
}

// Only the basic ops keep their enum values between releases, so the others are hashed by name.
static int64_t op_number(nf_op op) {
  return op < NF_BASIC_COUNT
             ? op
             : NF_BASIC_COUNT +
                   (int64_t)(uint32_t)XXH3_64bits(nf_op_name(op), strlen(nf_op_name(op)));
}

static nf_op op_of_number(uint64_t number) {
  nf_op op = nf_op_count - 1;
  while (op > 0 && (uint64_t)op_number(op) != number)
    op--;
  return op;
}

json_t *nf_fault_to_json(nf_fault f) {
  const int64_t numbers[] = {f.verdict.kind,
                             f.verdict.hazard,
                             op_number(f.traits.op),
                             f.traits.dtype,
                             f.traits.length,
                             f.traits.rows,
                             f.traits.classes,
                             f.traits.layout,
                             f.traits.has_history,
                             f.is_of_a_slice,
                             f.is_racy,
                             f.needs_total,
                             f.cause,
                             f.line | f.is_at_fault};
  return nf_json_integers(numbers, NF_COUNT(numbers));
}

nf_fault nf_fault_from_json(const json_t *list) {
  uint64_t n[14];
  for (size_t i = 0; i < NF_COUNT(n); i++)
    n[i] = (uint64_t)json_integer_value(json_array_get(list, i)) % (2 * NF_HUGE);
  return (nf_fault){{(nf_kind)(n[0] % NF_KIND_COUNT), n[1]},
                    {op_of_number(n[2]), (nf_dtype)(n[3] % NF_DTYPE_COUNT), (int64_t)n[4],
                     (int64_t)n[5], (unsigned)n[6], (unsigned)n[7], n[8]},
                    n[9],
                    n[10],
                    n[11],
                    (uint32_t)n[12],
                    (uint32_t)n[13] & ~1U,
                    n[13] & 1};
}
