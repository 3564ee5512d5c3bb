#include "harness/findings/finding.h"

#include "harness/base/files.h"
#include "harness/case/case_file.h"
#include "harness/findings/report.h"
#include "harness/findings/repro.h"

#include <xxhash.h>

static bool is_near(int64_t a, int64_t b) { return a < 2 * b + 1 && b < 2 * a + 1; }

// A failure, as it is with the plainest values that still fail.
typedef struct {
  nf_verdict verdict;
  nf_traits traits;
  bool is_of_a_slice, is_racy;
} essence;

static essence essence_of(const nf_witness *w, const nf_traits *traits) {
  essence e = {w->failure.verdict, *traits, w->failure.slice >= 0, w->is_racy};
  if (w->plain_verdict.kind != NF_PASS) {
    e.verdict = w->plain_verdict;
    e.traits.classes = w->plain_classes;
  }
  return e;
}

static bool is_same_fault(essence a, essence b) {
  const nf_traits *s = &a.traits, *t = &b.traits;
  const unsigned common = s->layout & t->layout; // one layout may merely add to the other
  if (a.is_racy && b.is_racy)                    // what comes out is chance
    return true;
  if (s->classes != t->classes || s->has_history != t->has_history ||
      (s->layout != t->layout && (!common || (common != s->layout && common != t->layout))))
    return false;
  // A wrong address reads whatever is there, at any size.
  if (common & (NF_TAKES_STRIDES | NF_TAKES_REVERSED | NF_TAKES_BROADCAST) && a.is_of_a_slice &&
      b.is_of_a_slice)
    return true;
  if (!is_near(s->rows, t->rows))
    return false;
  // One fault shows in each op and dtype that shares its code. Its least length then varies a
  // little, or with the element size where the kernel works in bytes.
  if (nf_same_verdict(a.verdict, b.verdict))
    return is_near(s->length, t->length) ||
           is_near(s->length * nf_formats[s->dtype].size, t->length * nf_formats[t->dtype].size);
  // Elements that are lost or mixed up spoil the result in many ways. What ties those together is
  // the unusual shape that they all need; any two faults may share a tiny, plain one.
  const bool is_unusual = nf_min(s->length, t->length) > 8 || s->rows > 1 || common;
  return a.is_of_a_slice && b.is_of_a_slice && is_unusual && llabs(s->length - t->length) <= 4;
}

static const nf_known_entry *match(const nf_findings *findings, const nf_testee *target,
                                   const nf_witness *witness, const nf_traits *traits) {
  return nf_known_match(&findings->known, target->name, witness->failure.verdict.kind, traits);
}

nf_finding *nf_findings_merge(nf_findings *findings, const nf_testee *target,
                              const nf_witness *witness) {
  const nf_traits traits = nf_traits_of(&witness->c);
  const nf_known_entry *known = match(findings, target, witness, &traits);
  for (int i = 0; i < findings->count; i++) {
    nf_finding *f = findings->items[i];
    // What is not known never hides in what is.
    if (f->target != target || f->known != known)
      continue;
    // A failure that comes and goes shrinks to another case each time.
    bool both_flaky = f->rate.failures < f->rate.runs && witness->c.repeat > 1 &&
                      nf_same_verdict(f->witness.failure.verdict, witness->failure.verdict);
    // Cases that were not minimized say too little about their cause to be merged across kinds.
    bool comparable = nf_same_verdict(f->witness.failure.verdict, witness->failure.verdict) ||
                      (witness->is_minimal && f->witness.is_minimal && !f->inputs.count);
    if (known || both_flaky ||
        (comparable &&
         is_same_fault(essence_of(&f->witness, &f->traits), essence_of(witness, &traits)))) {
      f->kinds |= 1U << witness->failure.verdict.kind;
      f->ops |= 1U << traits.op;
      f->dtypes |= 1U << traits.dtype;
      return f;
    }
  }
  return NULL;
}

static bool write_reports(const nf_findings *findings, const nf_finding *finding, nf_error *error) {
  char *page = nf_finding_page(finding, findings->choices);
  json_t *object = nf_finding_to_json(finding);
  char *record = nf_json_print(object);
  bool ok = nf_write_file(finding->folder, "report.md", page, error) &&
            nf_write_file(finding->folder, "finding.json", record, error);
  json_decref(object);
  free(record);
  free(page);
  return ok;
}

// Replaying a finding's own case comes back to its folder, and must not undo what is known there.
static void recall_minimization(nf_finding *f) {
  nf_error absent;
  char *path = nf_sprintf("%s/finding.json", f->folder);
  json_t *earlier = f->witness.is_minimal ? NULL : nf_json_load(path, &absent);
  if (json_is_true(json_object_get(earlier, "minimized"))) {
    const char *boundary = json_string_value(json_object_get(earlier, "boundary"));
    f->witness.is_minimal = true;
    nf_copy_text(f->witness.boundary, sizeof f->witness.boundary, boundary ? boundary : "");
  }
  json_decref(earlier);
  free(path);
}

nf_finding *nf_findings_add(nf_findings *findings, const nf_testee *target, nf_witness *witness,
                            nf_rate rate, double seconds, nf_error *error) {
  nf_finding *f = nf_alloc(sizeof *f);
  *f = (nf_finding){.target = target,
                    .witness = *witness,
                    .traits = nf_traits_of(&witness->c),
                    .rate = rate,
                    .seconds = seconds};
  witness->c = (nf_case){0};
  f->kinds = 1U << f->witness.failure.verdict.kind;
  f->ops = 1U << f->traits.op;
  f->dtypes = 1U << f->traits.dtype;
  f->known = match(findings, target, &f->witness, &f->traits);

  char *text = nf_case_print(&f->witness.c), *contract = nf_json_print(target->contract);
  char *identity = nf_sprintf("%s\n%s\n%s\n%s", target->name, target->device, contract, text);
  snprintf(f->id, sizeof f->id, "%s-%08x", nf_kinds[f->witness.failure.verdict.kind].name,
           (unsigned)XXH3_64bits(identity, strlen(identity)));
  f->folder = nf_sprintf("%s/findings/%s", findings->out, f->id);
  recall_minimization(f);
  findings->items =
      nf_realloc(findings->items, (size_t)(findings->count + 1) * sizeof(nf_finding *));
  findings->items[findings->count++] = f;
  // finding.json comes last: a folder that has one is whole.
  bool ok = nf_write_file(f->folder, "case.json", text, error) &&
            nf_write_file(f->folder, "contract.json", contract, error) &&
            nf_repro_write(f, findings->choices, error) && write_reports(findings, f, error);
  findings->announce(f, findings->context);
  free(text);
  free(contract);
  free(identity);
  return ok ? f : NULL;
}

bool nf_findings_rewrite(const nf_findings *findings, nf_error *error) {
  for (int i = 0; i < findings->count; i++) {
    const nf_finding *f = findings->items[i];
    if ((nf_finding_has_grown(f) || f->inputs.count) && f->repro &&
        !write_reports(findings, f, error))
      return false;
  }
  return true;
}

int nf_findings_new(const nf_findings *findings, const nf_testee *target) {
  int count = 0;
  for (int i = 0; i < findings->count; i++)
    count += !findings->items[i]->known && (!target || findings->items[i]->target == target);
  return count;
}

void nf_findings_free(nf_findings *findings) {
  for (int i = 0; i < findings->count; i++) {
    nf_finding *f = findings->items[i];
    nf_case_free(&f->witness.c);
    nf_words_free(&f->inputs);
    free(f->folder);
    free(f->repro_command);
    free(f);
  }
  free(findings->items);
  nf_known_free(&findings->known);
}
