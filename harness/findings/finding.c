#include "harness/findings/finding.h"

#include "harness/base/files.h"
#include "harness/case/case_file.h"
#include "harness/findings/record.h"
#include "harness/findings/report.h"
#include "harness/findings/repro.h"

#include <xxhash.h>

void nf_finding_take_in(nf_finding *f, const nf_witness *witness) {
  const nf_spec *spec = &nf_case_input(&witness->c)->spec;
  f->kinds |= 1U << witness->failure.verdict.kind;
  f->ops |= 1U << spec->op;
  f->dtypes |= 1U << spec->dtype;
  f->is_unsaved = true;
  f->witness.is_regression |= witness->is_regression;
  nf_known_cover(&f->forms, f->target, witness);
}

nf_finding *nf_findings_recall(nf_findings *findings, const nf_testee *target,
                               const nf_witness *witness) {
  for (int i = 0; i < findings->count; i++) {
    nf_finding *f = findings->items[i];
    if (f->target == target && f->witness.is_minimal &&
        nf_known_match(&f->forms, target, witness) &&
        (f->known || !nf_known_match(&findings->known, target, witness))) {
      if (nf_cause_has_place(witness->failure.cause)) { // its input says nothing
        f->ops |= 1U << nf_case_input(&witness->c)->spec.op;
        f->dtypes |= 1U << nf_case_input(&witness->c)->spec.dtype;
      }
      return findings->last = f;
    }
  }
  return NULL;
}

nf_finding *nf_findings_merge(nf_findings *findings, const nf_testee *target,
                              const nf_witness *witness) {
  const nf_known_entry *known = nf_known_match(&findings->known, target, witness);
  const nf_fault fault = nf_fault_of(witness);
  for (int i = 0; i < findings->count; i++) {
    nf_finding *f = findings->items[i];
    // What is not known never hides in what is, nor a violation in a hazard.
    if (f->target != target || f->known != known ||
        f->witness.failure.verdict.hazard > witness->failure.verdict.hazard ||
        nf_causes_differ(f->fault.cause, fault.cause))
      continue;
    // A failure that comes and goes shrinks to another case each time.
    bool both_flaky = f->rate.failures < f->rate.runs && witness->c.repeat > 1 &&
                      nf_same_verdict(f->witness.failure.verdict, witness->failure.verdict);
    // Cases that were not minimized say too little about their cause to be merged across kinds.
    bool comparable = nf_same_verdict(f->witness.failure.verdict, witness->failure.verdict) ||
                      (witness->is_minimal && f->witness.is_minimal && !f->inputs.count);
    if (known || both_flaky || (comparable && nf_same_fault(f->fault, fault)) ||
        (!witness->is_minimal && nf_is_past_total(f->fault, fault))) {
      nf_finding_take_in(f, witness);
      return findings->last = f;
    }
  }
  return NULL;
}

static bool write_reports(const nf_findings *findings, nf_finding *finding, nf_error *error) {
  char *page = nf_finding_page(finding, findings->choices);
  finding->is_unsaved = false;
  bool ok =
      nf_write_file(finding->folder, "report.md", page, error) &&
      nf_json_write(finding->folder, "known.json", nf_known_to_json(&finding->forms), error) &&
      nf_json_write(finding->folder, "finding.json", nf_finding_record(finding), error);
  free(page);
  return ok;
}

// Replaying a finding's own case comes back to its folder, and must not undo what is known there.
static void recall_minimization(nf_finding *f) {
  nf_error absent;
  char *path = nf_sprintf("%s/finding.json", f->folder);
  char *forms = nf_sprintf("%s/known.json", f->folder);
  json_t *earlier = nf_record_load(path, &absent);
  nf_known_load(&f->forms, forms, &absent);
  for (int i = 0; i < f->forms.count; i++) {
    f->kinds |= 1U << f->forms.entries[i].kind;
    f->ops |= f->forms.entries[i].ops;
    f->dtypes |= f->forms.entries[i].dtypes;
    f->forms.entries[i].cause = f->witness.failure.cause;
  }
  free(forms);
  if (!f->witness.is_minimal && json_is_true(json_object_get(earlier, "minimized"))) {
    const json_t *rate = json_object_get(earlier, "rate");
    f->rate = (nf_rate){(int)nf_integer_at(rate, "failures"), (int)nf_integer_at(rate, "runs")};
    f->fault = nf_fault_from_json(json_object_get(earlier, "fault"));
    json_decref(f->map);
    f->map = json_incref(json_object_get(earlier, "map"));
    const char *boundary = json_string_value(json_object_get(earlier, "boundary"));
    f->witness.is_minimal = true;
    nf_copy_text(f->witness.boundary, sizeof f->witness.boundary, boundary ? boundary : "");
  }
  json_decref(earlier);
  free(path);
}

nf_finding *nf_findings_add(nf_findings *findings, const nf_testee *target, nf_witness *witness,
                            nf_rate rate, double seconds, json_t *map, nf_error *error) {
  nf_finding *f = nf_alloc(sizeof *f);
  *f = (nf_finding){.target = target,
                    .witness = *witness,
                    .traits = nf_traits_of(&witness->c),
                    .rate = rate,
                    .seconds = seconds,
                    .fault = nf_fault_of(witness),
                    .map = map};
  witness->c = (nf_case){0};
  f->kinds = 1U << f->witness.failure.verdict.kind;
  f->ops = 1U << f->traits.op;
  f->dtypes = 1U << f->traits.dtype;
  f->known = nf_known_match(&findings->known, target, &f->witness);

  char *text = nf_case_print(&f->witness.c), *contract = nf_json_print(target->contract);
  char *identity = nf_sprintf("%s\n%s\n%s\n%s", target->name, target->device, contract, text);
  snprintf(f->id, sizeof f->id, "%s-%08x", nf_kinds[f->witness.failure.verdict.kind].name,
           (unsigned)XXH3_64bits(identity, strlen(identity)));
  f->folder = nf_sprintf("%s/findings/%s", findings->out, f->id);
  recall_minimization(f);
  nf_known_cover(&f->forms, target, &f->witness);
  findings->last = f;
  findings->items =
      nf_realloc(findings->items, (size_t)(findings->count + 1) * sizeof(nf_finding *));
  findings->items[findings->count++] = f;
  // finding.json comes last: a folder that has one is whole.
  bool ok = nf_case_write_values(&f->witness.c, f->folder, error) &&
            nf_write_file(f->folder, "case.json", text, error) &&
            nf_write_file(f->folder, "contract.json", contract, error) &&
            nf_repro_write(f, findings->choices, error) && write_reports(findings, f, error);
  f->repro = ok ? f->repro : NULL; // there is none to name
  findings->announce(f, findings->context);
  free(text);
  free(contract);
  free(identity);
  return ok ? f : NULL;
}

bool nf_findings_rewrite(const nf_findings *findings, nf_error *error) {
  for (int i = 0; i < findings->count; i++) {
    nf_finding *f = findings->items[i];
    if (f->is_unsaved && f->repro && !write_reports(findings, f, error))
      return false;
  }
  return true;
}

int nf_findings_new(const nf_findings *findings, const nf_testee *target) {
  int count = 0;
  for (int i = 0; i < findings->count; i++)
    count += nf_finding_fails(findings, findings->items[i]) &&
             (!target || findings->items[i]->target == target);
  return count;
}

int nf_findings_of_kind(const nf_findings *findings, const nf_testee *target, nf_kind kind,
                        bool only_new) {
  int count = 0;
  for (int i = 0; i < findings->count; i++) {
    const nf_finding *f = findings->items[i];
    count += f->target == target && (kind == NF_PASS || (f->kinds >> kind) & 1) &&
             !(only_new && f->known);
  }
  return count;
}

int nf_findings_of_verdict(const nf_findings *findings, const nf_testee *target, nf_verdict verdict,
                           bool only_new) {
  int count = 0;
  for (int i = 0; i < findings->count; i++) {
    const nf_finding *f = findings->items[i];
    count += f->target == target && nf_same_verdict(f->witness.failure.verdict, verdict) &&
             !(only_new && f->known);
  }
  return count;
}

void nf_findings_free(nf_findings *findings) {
  for (int i = 0; i < findings->count; i++) {
    nf_finding *f = findings->items[i];
    nf_case_free(&f->witness.c);
    nf_words_free(&f->inputs);
    nf_known_free(&f->forms);
    json_decref(f->map);
    free(f->folder);
    free(f->repro_command);
    free(f);
  }
  json_decref(findings->stale);
  free(findings->items);
  nf_known_free(&findings->known);
}
