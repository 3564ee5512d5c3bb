#include "harness/report/finding_files.h"

#include "harness/base/files.h"
#include "harness/report/finding_json.h"
#include "harness/report/finding_text.h"
#include "harness/report/repro.h"

// finding.json comes last: a folder that has one is whole.
static bool write_reports(const nf_findings *findings, nf_finding *finding, nf_error *error) {
  char *page = nf_finding_page(finding, findings->asked);
  finding->is_unsaved = false;
  bool ok =
      nf_write_file(finding->folder, "report.md", page, error) &&
      nf_json_write(finding->folder, "known.json", nf_known_to_json(&finding->forms), error) &&
      nf_json_write(finding->folder, "finding.json", nf_finding_record(finding), error);
  free(page);
  return ok;
}

bool nf_finding_write(const nf_findings *findings, nf_finding *finding, nf_error *error) {
  const bool ok =
      nf_repro_write(finding, findings->asked, error) && write_reports(findings, finding, error);
  finding->repro = ok ? finding->repro : NULL;
  return ok;
}

bool nf_findings_rewrite(const nf_findings *findings, nf_error *error) {
  for (int i = 0; i < findings->count; i++) {
    nf_finding *f = findings->items[i];
    if (f->is_unsaved && f->repro && !write_reports(findings, f, error))
      return false;
  }
  return true;
}
