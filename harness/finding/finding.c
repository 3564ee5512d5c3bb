#include "harness/finding/finding.h"

void nf_finding_add_form(nf_finding *f, const nf_witness *witness) {
  const nf_spec *spec = &nf_case_input(&witness->c)->spec;
  f->kinds |= 1U << witness->failure.verdict.kind;
  f->ops |= nf_bit(spec->op);
  f->dtypes |= 1U << spec->dtype;
  f->is_unsaved = true;
  f->witness.is_regression |= witness->is_regression;
  nf_known_cover(&f->forms, f->target, witness);
}

nf_finding *nf_findings_with_form(nf_findings *findings, const nf_target_desc *target,
                                  const nf_witness *witness) {
  for (int i = 0; i < findings->count; i++) {
    nf_finding *f = findings->items[i];
    if (f->target == target && f->witness.is_minimal &&
        nf_known_match(&f->forms, target, witness) &&
        (f->known || !nf_known_match(&findings->known, target, witness))) {
      if (nf_cause_has_place(witness->failure.cause)) { // a crash at one place is one form
        f->ops |= nf_bit(nf_case_input(&witness->c)->spec.op);
        f->dtypes |= 1U << nf_case_input(&witness->c)->spec.dtype;
      }
      return findings->last = f;
    }
  }
  return NULL;
}

static nf_fault present_fault(const nf_finding *f) {
  nf_fault fault = f->fault;
  fault.reported = f->witness.failure.verdict;
  fault.is_minimal = f->witness.is_minimal;
  fault.is_flaky = f->rate.failures < f->rate.runs;
  fault.is_replayed = f->inputs.count > 0;
  return fault;
}

nf_finding *nf_findings_merge(nf_findings *findings, const nf_target_desc *target,
                              const nf_witness *witness) {
  const nf_known_entry *known = nf_known_match(&findings->known, target, witness);
  nf_fault fault = nf_fault_of(witness);
  if (!known &&
      (witness->is_minimal || nf_view_count(&nf_case_input(&witness->c)->spec.view) <= 64))
    nf_fault_set_line(&fault, nf_locate(&findings->locator, target, witness));
  for (int i = 0; i < findings->count; i++) {
    nf_finding *f = findings->items[i];
    // A new failure never merges into a known finding.
    if (f->target == target && f->known == known &&
        nf_joins(present_fault(f), fault, known != NULL)) {
      nf_finding_add_form(f, witness);
      return findings->last = f;
    }
  }
  return NULL;
}

int nf_findings_new(const nf_findings *findings, const nf_target_desc *target) {
  int count = 0;
  for (int i = 0; i < findings->count; i++)
    count += nf_finding_fails(findings, findings->items[i]) &&
             (!target || findings->items[i]->target == target);
  return count;
}

int nf_findings_of_kind(const nf_findings *findings, const nf_target_desc *target, nf_kind kind,
                        bool only_new) {
  int count = 0;
  for (int i = 0; i < findings->count; i++) {
    const nf_finding *f = findings->items[i];
    count += f->target == target && (kind == NF_PASS || (f->kinds >> kind) & 1) &&
             !(only_new && f->known);
  }
  return count;
}

int nf_findings_of_verdict(const nf_findings *findings, const nf_target_desc *target,
                           nf_verdict verdict, bool only_new) {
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
    json_decref(f->where);
    free(f->folder);
    free(f->repro_command);
    free(f);
  }
  nf_locator_free(&findings->locator);
  json_decref(findings->stale);
  free(findings->items);
  nf_known_free(&findings->known);
}
