#include "harness/report/solution_table.h"

#include "harness/base/util.h"
#include "harness/report/markup.h"

#include <string.h>

// Of an error, its first line that says more than that there is one.
static char *detail_of(const json_t *row) {
  const json_t *needs = json_object_get(row, "needs");
  const char *error = nf_text_at(row, "error"), *cause = strstr(error, "error: ");
  nf_text text;
  FILE *out = nf_text_open(&text);
  if (*error)
    fprintf(out, "%.*s", (int)strcspn(error, "\n"), error);
  if (cause && memchr(error, '\n', (size_t)(cause - error)))
    fprintf(out, " %.*s", (int)strcspn(cause, "\n"), cause);
  if (json_is_false(json_object_get(row, "minimized"))) { // so what it needs is not known
    fprintf(out, "%s, not minimized", nf_text_at(row, "kind"));
    return nf_text_close(&text);
  }
  if (needs && !json_is_null(needs))
    fprintf(out, "%s, %s", nf_text_at(row, "kind"),
            json_array_size(needs) ? "which needs" : "on ordinary numbers");
  else if (!*error)
    fprintf(out, "%lld outputs judged", (long long)nf_integer_at(row, "judged"));
  for (size_t i = 0; i < json_array_size(needs); i++)
    fprintf(out, "%s %s", i ? " and" : "", json_string_value(json_array_get(needs, i)));
  return nf_text_close(&text);
}

static int count_verdicts(const json_t *rows, const char *verdict) {
  int count = 0;
  for (size_t i = 0; i < json_array_size(rows); i++)
    count += strcmp(nf_text_at(json_array_get(rows, i), "verdict"), verdict) == 0;
  return count;
}

static void put_counts(FILE *out, const json_t *rows) {
  fprintf(out, "%d pass, %d fail, and %d could not be tested", count_verdicts(rows, "passes"),
          count_verdicts(rows, "fails"), count_verdicts(rows, "not tested"));
}

void nf_put_solutions(FILE *out, const json_t *rows) {
  int64_t width = 0;
  for (size_t i = 0; i < json_array_size(rows); i++)
    width = nf_max(width, (int64_t)strlen(nf_text_at(json_array_get(rows, i), "solution")));
  for (size_t i = 0; i < json_array_size(rows); i++) {
    const json_t *row = json_array_get(rows, i);
    char *detail = detail_of(row),
         *line = nf_sprintf("%-*s  %-10s  %.200s", (int)width, nf_text_at(row, "solution"),
                            nf_text_at(row, "verdict"), detail);
    nf_put_line(out, line);
    fputc('\n', out);
    free(line);
    free(detail);
  }
  put_counts(out, rows);
  fputc('\n', out);
}

static void put_row(FILE *out, const nf_merged *merged, const json_t *row) {
  const json_t *finding = nf_merged_find(merged, nf_text_at(row, "finding"));
  char *detail = detail_of(row);
  json_t *own = json_pack("{ss ss so}", "class",
                          *nf_text_at(row, "error")  ? "none"
                          : *nf_text_at(row, "kind") ? "violation"
                                                     : "pass",
                          "id", nf_text_at(finding, "id"), "detail", nf_json_string(detail));
  json_object_update_missing(own, (json_t *)row);
  nf_fill_in(out,
             "<tr class=\"{class}\"><td><code>{solution}</code><small>{problem}</small>"
             "<td><span class=\"badge\">{verdict}</span><td>",
             own);
  nf_fill_in(out, finding ? "<a href=\"#{id}\">{detail}</a></tr>\n" : "{detail}</tr>\n", own);
  json_decref(own);
  free(detail);
}

void nf_put_solutions_html(FILE *out, const nf_merged *merged) {
  json_t *latest = json_object(), *rows = json_array(), *row;
  for (size_t i = 0; i < json_array_size(merged->runs); i++) {
    const json_t *own = json_object_get(json_array_get(merged->runs, i), "solutions");
    for (size_t k = 0; k < json_array_size(own); k++)
      json_object_set(latest, nf_text_at(json_array_get(own, k), "solution"),
                      json_array_get(own, k));
  }
  const char *key;
  json_object_foreach(latest, key, row) { json_array_append(rows, row); }
  if (json_array_size(rows)) {
    fputs("<h2 id=\"solutions\">Solutions</h2>\n<p class=\"aside\">", out);
    put_counts(out, rows);
    fputs(".</p>\n<div class=\"wide\"><table><tr><th>solution<th>verdict<th></tr>\n", out);
    for (size_t i = 0; i < json_array_size(rows); i++)
      put_row(out, merged, json_array_get(rows, i));
    fputs("</table></div>\n", out);
  }
  json_decref(rows);
  json_decref(latest);
}
