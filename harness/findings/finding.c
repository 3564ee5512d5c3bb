#include "harness/findings/finding.h"

#include "harness/base/files.h"
#include "harness/case/case_file.h"
#include "harness/findings/report.h"
#include "harness/findings/repro.h"

#include <xxhash.h>

static bool is_near(int64_t a, int64_t b) { return a < 2 * b + 1 && b < 2 * a + 1; }

// One fault shows in each op and dtype that shares its code. Its least length then varies a
// little, or with the element size where the kernel works in bytes.
static bool is_same_fault(const nf_traits *a, const nf_traits *b) {
  int64_t size_a = nf_formats[a->dtype].size, size_b = nf_formats[b->dtype].size;
  return nf_same_ingredients(a, b) && is_near(a->rows, b->rows) &&
         (is_near(a->length, b->length) || is_near(a->length * size_a, b->length * size_b));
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
    if (f->target != target || f->known != known ||
        !nf_same_verdict(f->witness.failure.verdict, witness->failure.verdict))
      continue;
    // A failure that comes and goes shrinks to another case each time.
    bool both_flaky = f->rate.failures < f->rate.runs && witness->c.repeat > 1;
    if (known || both_flaky || is_same_fault(&f->traits, &traits)) {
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

nf_finding *nf_findings_add(nf_findings *findings, const nf_testee *target, nf_witness *witness,
                            nf_rate rate, double seconds, nf_error *error) {
  nf_finding *f = nf_alloc(sizeof *f);
  *f = (nf_finding){.target = target,
                    .witness = *witness,
                    .traits = nf_traits_of(&witness->c),
                    .rate = rate,
                    .seconds = seconds};
  witness->c = (nf_case){0};
  f->ops = 1U << f->traits.op;
  f->dtypes = 1U << f->traits.dtype;
  f->known = match(findings, target, &f->witness, &f->traits);

  char *text = nf_case_print(&f->witness.c), *contract = nf_json_print(target->contract);
  char *identity = nf_sprintf("%s\n%s\n%s\n%s", target->name, target->device, contract, text);
  snprintf(f->id, sizeof f->id, "%s-%08x", nf_kinds[f->witness.failure.verdict.kind].name,
           (unsigned)XXH3_64bits(identity, strlen(identity)));
  f->folder = nf_sprintf("%s/findings/%s", findings->out, f->id);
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
    bool grew =
        f->ops != 1U << f->traits.op || f->dtypes != 1U << f->traits.dtype || f->inputs.count;
    if (grew && f->repro && !write_reports(findings, f, error))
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
