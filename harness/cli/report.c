// nanfuzz report: merges campaign folders into one HTML page.
#include "harness/base/files.h"
#include "harness/cli/invocation.h"
#include "harness/report/matrix.h"
#include "harness/report/page.h"

bool nf_command_report(nf_invocation *run) {
  const nf_options *o = &run->options;
  const char *out = o->has_out ? o->out : o->operands.items[0];
  char *page = nf_sprintf(nf_ends_with(out, ".html") ? "%s" : "%s/report.html", out),
       *folder = nf_folder_of(page);
  nf_merged merged = {0};
  bool ok = true;
  for (int i = 0; ok && i < o->operands.count; i++)
    ok = nf_merged_add(&merged, o->operands.items[i], &run->error);
  ok = ok &&
       (json_array_size(merged.runs) || json_array_size(merged.findings) ||
        nf_cannot_test(&run->error, "there is no run or finding in %s", o->operands.items[0])) &&
       nf_page_write(&merged, folder, nf_base_name(page), &run->error);
  if (ok) {
    int64_t slices = 0;
    for (size_t i = 0; i < json_array_size(merged.runs); i++)
      slices += nf_integer_at(json_array_get(merged.runs, i), "slices");
    for (size_t i = 0; i < json_array_size(merged.problems); i++)
      fprintf(stderr, "nanfuzz: left out: %s\n",
              json_string_value(json_array_get(merged.problems, i)));
    nf_put_matrix_markdown(run->text, &merged);
    int stale = 0;
    for (size_t i = 0; i < json_array_size(merged.findings); i++)
      stale += json_object_get(json_array_get(merged.findings, i), "stale") != NULL;
    nf_invocation_say(run,
                      "runs: %zu; distinct findings: %zu, of which %d no longer fail\nreport: %s\n",
                      json_array_size(merged.runs), json_array_size(merged.findings), stale, page);
    nf_invocation_print(run, json_pack("{so sI sI sO sO}", "page", nf_json_string(page), "runs",
                                       (json_int_t)json_array_size(merged.runs), "slices",
                                       (json_int_t)slices, "findings", merged.findings, "unread",
                                       merged.problems));
  }
  nf_merged_free(&merged);
  free(page);
  free(folder);
  return ok;
}
