#include "harness/finding/folder.h"

#include "harness/base/files.h"
#include "harness/case/case_file.h"

// Replaying a finding's own case leads to the same folder, so keep what an earlier run saved there.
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

nf_finding *nf_findings_add(nf_findings *findings, const nf_target_desc *target,
                            nf_witness *witness, nf_rate rate, double seconds, json_t *map,
                            nf_error *error) {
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
  f->ops = nf_bit(f->traits.op);
  f->dtypes = 1U << f->traits.dtype;
  f->known = nf_known_match(&findings->known, target, &f->witness);

  char *text = nf_case_print(&f->witness.c), *contract = nf_json_print(target->contract);
  nf_finding_id(target, &f->witness, f->id);
  f->folder = nf_sprintf("%s/findings/%s", findings->out, f->id);
  recall_minimization(f);
  f->where = json_incref(nf_locate(&findings->locator, target, &f->witness));
  nf_fault_set_line(&f->fault, f->where);
  nf_known_cover(&f->forms, target, &f->witness);
  if (nf_is_notice(f->fault.verdict.kind) && *nf_text_at(f->where, "text") && f->forms.count &&
      !f->forms.entries->line)
    f->forms.entries->line = nf_strdup(nf_text_at(f->where, "text"));
  findings->last = f;
  findings->items =
      nf_realloc(findings->items, (size_t)(findings->count + 1) * sizeof(nf_finding *));
  findings->items[findings->count++] = f;
  const bool has_case = nf_case_write_values(&f->witness.c, f->folder, error) &&
                        nf_write_file(f->folder, "case.json", text, error) &&
                        nf_write_file(f->folder, "contract.json", contract, error);
  const bool ok = findings->report(f, has_case, findings->context, error);
  free(text);
  free(contract);
  return ok ? f : NULL;
}
