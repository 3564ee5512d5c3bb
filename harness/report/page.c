#include "harness/report/page.h"

#include "harness/base/files.h"
#include "harness/base/util.h"
#include "harness/case/case_file.h"
#include "harness/report/drawing.h"
#include "harness/report/markup.h"
#include "harness/report/matrix.h"
#include "harness/report/proof_text.h"
#include "harness/report/solution_table.h"
#include "harness/report/where.h"

#include <string.h>

enum { MOST_SHOWN_BYTES = 128 << 10, MOST_RUNS_LISTED = 100 };
typedef enum { VIOLATION, HAZARD, KNOWN, STALE, CATEGORIES } category;

// The policy allows this script alone, by its hash, and nothing from elsewhere.
static const char top[] =
    "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
    "'unsafe-inline'; script-src 'sha256-c6Fa/0Jw+WfpJIkJk9xzjzQa33sTcel0vvmriMNmDyY='\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>nanfuzz "
    "report</title>\n<style>\n";
static const char script[] =
    "document.onclick=e=>{const "
    "b=e.target;if(b.matches('button')){getSelection().selectAllChildren(b.nextElementSibling);b."
    "textContent=document.execCommand('copy')?'Copied':'Selected'}}";

static category category_of(const json_t *f) {
  return json_object_get(f, "stale")                        ? STALE
         : json_is_true(json_object_get(f, "known"))        ? KNOWN
         : strcmp(nf_text_at(f, "severity"), "hazard") == 0 ? HAZARD
                                                            : VIOLATION;
}

static void put_row(FILE *out, const json_t *object, const char *key, const char *pattern) {
  if (json_object_get(object, key) && !json_is_null(json_object_get(object, key)))
    nf_fill_in(out, pattern, object);
}

static void put_file(FILE *out, const char *folder, const char *name) {
  nf_error error;
  char *path = nf_sprintf("%s/%s", folder, name),
       *text = nf_read_file(path, MOST_SHOWN_BYTES, NULL, &error);
  json_t *file = json_pack("{soso}", "name", nf_json_string(name), "text",
                           nf_json_string(text               ? text
                                          : nf_is_file(path) ? "(too large to show)"
                                                             : error.text));
  nf_fill_in(out,
             "<details><summary>{name}</summary><button>Copy</button><pre>{text}</pre></details>\n",
             file);
  json_decref(file);
  free(path);
  free(text);
}

static void put_input(FILE *out, const json_t *f, const char *folder) {
  nf_error error;
  size_t size = 0;
  nf_case c;
  char *path = nf_sprintf("%s/case.json", folder),
       *text = nf_read_file(path, 4 << 20, &size, &error);
  json_t *object = text ? nf_json_parse(text, size, &error) : NULL;
  if (object && nf_case_of_file(object, path, &c, &error)) {
    nf_draw_input(out, nf_case_input(&c), f);
    json_t *note = json_pack("{ss}", "note", nf_text_at(object, "note"));
    nf_fill_in(out, *nf_text_at(note, "note") ? "<p class=\"note\">{note}</p>\n" : "", note);
    json_decref(note);
    nf_case_free(&c);
  }
  json_decref(object);
  free(path);
  free(text);
}

static void put_finding(FILE *out, const json_t *f) {
  static const char *const words[CATEGORIES] = {"violation", "hazard", "known", "stale"};
  const char *folder = json_string_value(json_array_get(json_object_get(f, "folders"), 0));
  const json_t *rate = json_object_get(f, "rate");
  fprintf(out, "<article class=\"%s\" ", words[category_of(f)]);
  nf_fill_in(out,
             "id=\"{id}\"><h3><span class=\"badge\">{severity}</span> {kind} "
             "<code>{target}</code></h3>\n<p class=\"aside\">{op} {dtype}, contract {contract}, on "
             "{device}",
             f);
  fprintf(out, "%s%s</p>\n<div class=\"sides\"><div>",
          category_of(f) == STALE ? " · did not fail when it was last run" : "",
          json_is_true(json_object_get(f, "minimized")) ? "" : " · not fully minimized");
  put_input(out, f, folder);
  nf_fill_in(out, "<dl><dt>input<dd>{input}<dt>expected<dd>{expected}<dt>got<dd>{got}", f);
  if (json_array_size(json_object_get(f, "needs")))
    nf_fill_in(out, "<dt>needs<dd>{needs}", f);
  nf_put_where(out, json_object_get(f, "where"));
  put_row(out, f, "reference", "<dt>reference<dd>takes the side of {reference}");
  put_row(out, f, "boundary", "<dt>boundary<dd>{boundary}");
  nf_fill_in(out,
             nf_integer_at(rate, "failures") < nf_integer_at(rate, "runs")
                 ? "<dt>rate<dd>{failures} of {runs} calls"
                 : "",
             rate);
  nf_fill_in(out, "<dt>seen with<dd>{ops}; {dtypes}; {kinds}", f);
  fputs(json_array_size(json_object_get(f, "also")) ? "<dt>also" : "", out);
  for (size_t i = 0; i < json_array_size(json_object_get(f, "also")); i++) {
    json_t *form = json_pack("{sO}", "text", json_array_get(json_object_get(f, "also"), i));
    nf_fill_in(out, "<dd>{text}", form);
    json_decref(form);
  }
  put_row(out, f, "versions", "<dt>versions<dd>{versions}");
  put_row(out, f, "reason", "<dt>known<dd>{reason}");
  nf_fill_in(out, "<dt>folder<dd>{folders}</dl></div>\n", f);
  nf_draw_map(out, json_object_get(f, "map"));
  fputs("</div>\n", out);
  nf_draw_path(out, json_object_get(f, "path"));
  if (*nf_text_at(f, "repro"))
    put_file(out, folder, nf_base_name(nf_text_at(f, "repro")));
  put_file(out, folder, "case.json");
  fputs("</article>\n", out);
}

static void put_runs(FILE *out, const json_t *runs) {
  const size_t count = json_array_size(runs);
  if (!count)
    return;
  fputs("<h2 id=\"coverage\">Coverage and progress</h2>\n<div class=\"charts\">", out);
  nf_draw_progress(out, runs, 1, "Slices judged");
  nf_draw_progress(out, runs, 3, "Inputs that reached new code or launch shapes");
  nf_draw_progress(out, runs, 2, "Findings");
  fputs("</div>\n<div class=\"wide\"><table><tr><th>run<th>target<th>slices "
        "judged<th>skipped<th>covered</tr>\n",
        out);
  for (size_t i = count; i > 0 && count - i < MOST_RUNS_LISTED; i--) {
    const json_t *run = json_array_get(runs, i - 1), *targets = json_object_get(run, "targets");
    for (size_t k = 0; k < json_array_size(targets); k++) {
      const json_t *t = json_array_get(targets, k);
      nf_fill_in(out, k ? "<tr><td>" : "<tr><td>{command}<small>{started}, {machine}</small>", run);
      fputs(k || json_is_true(json_object_get(run, "finished"))
                ? ""
                : "<small>still running, or killed</small>",
            out);
      nf_fill_in(out,
                 "<td><code>{name}</code><small>{device}</small><td class=\"number\">{judged}<td "
                 "class=\"number\">{skipped}<td>",
                 t);
      if (nf_integer_at(t, "judged"))
        nf_fill_in(out,
                   "{ops}; {dtypes}<small>{layouts}</small><small>lengths up to {length}, rows up "
                   "to {rows}; {launch_shapes} launch shapes</small>",
                   json_object_get(t, "covered"));
      put_row(out, t, "error", "<span class=\"error\">not tested: {error}</span>");
      fputs("</tr>\n", out);
    }
  }
  fputs("</table></div>\n", out);
}

static void put_summary(FILE *out, const nf_merged *merged) {
  int counts[CATEGORIES] = {0};
  json_int_t slices = 0;
  for (size_t i = 0; i < json_array_size(merged->findings); i++)
    counts[category_of(json_array_get(merged->findings, i))]++;
  for (size_t i = 0; i < json_array_size(merged->runs); i++)
    slices += nf_integer_at(json_array_get(merged->runs, i), "slices");
  json_t *sums = json_pack("{si si si sI sI sO}", "violations", counts[VIOLATION], "hazards",
                           counts[HAZARD], "known", counts[KNOWN], "slices", slices, "runs",
                           (json_int_t)json_array_size(merged->runs), "problems", merged->problems);
  nf_fill_in(
      out,
      "<h1>nanfuzz report</h1>\n<ul class=\"sums\"><li class=\"violation\"><b>{violations}</b>new "
      "violations<li class=\"hazard\"><b>{hazards}</b>new "
      "hazards<li><b>{known}</b>known<li><b>{slices}</b>slices judged<li><b>{runs}</b>runs</ul>\n",
      sums);
  nf_fill_in(
      out, json_array_size(merged->problems) ? "<p class=\"error\">Left out: {problems}</p>\n" : "",
      sums);
  fputs(json_array_size(merged->findings) ? ""
        : slices                          ? "<p>No findings.</p>\n"
                                          : "<p class=\"error\">Nothing was tested.</p>\n",
        out);
  json_decref(sums);
}

bool nf_page_write(const nf_merged *merged, const char *folder, const char *name, nf_error *error) {
  static const char *const headings[CATEGORIES] = {"Violations", "Hazards", "Known findings",
                                                   "No longer failing"};
  char *path = nf_own_path("report/page.css"), *style = nf_read_file(path, 1 << 20, NULL, error);
  free(path);
  if (!style)
    return false;
  nf_text page;
  FILE *out = nf_text_open(&page);
  fprintf(out, "%s%s</style></head>\n<body><main>\n", top, style);
  put_summary(out, merged);
  nf_put_solutions_html(out, merged);
  nf_put_matrix_html(out, merged);
  for (category s = 0; s < CATEGORIES; s++) {
    const size_t count = json_array_size(merged->findings);
    for (size_t i = 0, shown = 0; i < 2 * count;
         i++) { // those that need nothing special come first
      const json_t *f = json_array_get(merged->findings, i % count);
      if (category_of(f) != s || (json_array_size(json_object_get(f, "needs")) > 0) != (i >= count))
        continue;
      if (shown++ == 0)
        fprintf(out, "<h2>%s</h2>\n", headings[s]);
      put_finding(out, f);
    }
  }
  nf_put_proofs_html(out, merged->runs);
  nf_put_comparisons(out, merged->runs);
  put_runs(out, merged->runs);
  fprintf(out,
          "<p class=\"aside\">nanfuzz " NF_VERSION
          "</p>\n</main><script>%s</script></body></html>\n",
          script);
  char *text = nf_text_close(&page);
  const bool ok = nf_write_file(folder, name, text, error);
  free(text);
  free(style);
  return ok;
}
