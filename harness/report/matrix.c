#include "harness/report/matrix.h"

#include "harness/report/markup.h"

#include <string.h>

#define EACH(object, at)                                                                           \
  for (void *(at) = json_object_iter((json_t *)(object)); (at);                                    \
       (at) = json_object_iter_next((json_t *)(object), (at)))

static json_t *member(json_t *object, const char *key) {
  if (!json_object_get(object, key))
    json_object_set_new(object, key, json_object());
  return json_object_get(object, key);
}

static void add_tests(json_t *row, json_t *columns, const json_t *tests, const json_t *target) {
  for (size_t i = 0; i < json_array_size(tests); i++) {
    json_t *test = json_array_get(tests, i);
    const char *name = nf_text_at(test, "name");
    char group[32];
    snprintf(group, sizeof group, "%.*s", (int)strspn(name, "abcdefghijklmnopqrstuvwxyz-"), name);
    if (!nf_belongs_to(test, target))
      continue;
    member(columns, group);
    json_object_set(member(member(row, "groups"), group), name, test);
  }
}

// Each row has its target's record, and "groups": {group: {test's name: test}}.
static json_t *gather(const nf_merged *merged, json_t *columns) {
  json_t *rows = json_object();
  for (size_t i = 0; i < json_array_size(merged->runs); i++) {
    const json_t *run = json_array_get(merged->runs, i), *targets = json_object_get(run, "targets");
    for (size_t k = 0;
         json_array_size(json_object_get(run, "tests")) && k < json_array_size(targets); k++) {
      json_t *target = json_array_get(targets, k);
      if (!nf_integer_at(target, "cases"))
        continue;
      char *key = nf_sprintf("%s\n%s\n%s", nf_text_at(target, "name"), nf_text_at(target, "device"),
                             nf_text_at(target, "contract"));
      json_object_update(member(rows, key), target);
      add_tests(member(rows, key), columns, json_object_get(run, "tests"), target);
      free(key);
    }
  }
  return rows;
}

// {"state", "passed", "tests"}, and for a failure its "kind", "id" and "test".
static json_t *cell_of(const nf_merged *merged, const json_t *row, const char *group) {
  const json_t *tests = json_object_get(json_object_get(row, "groups"), group), *worst = NULL,
               *finding = NULL;
  int passed = 0, run = 0, worst_weight = 0;
  EACH(tests, at) {
    const json_t *test = json_object_iter_value(at),
                 *f = nf_merged_find(merged, nf_text_at(test, "finding"));
    const char *status = nf_text_at(test, "status");
    const int weight = !json_object_get(test, "finding")
                           ? 0
                           : 1 + 2 * (strcmp(status, "known") != 0) +
                                 (strcmp(nf_text_at(f, "severity"), "hazard") != 0);
    passed += strcmp(status, "pass") == 0;
    run += strcmp(status, "skipped") != 0;
    if (weight > worst_weight)
      worst_weight = weight, worst = test, finding = f;
  }
  const char *state = !run ? "none" : !worst ? "pass" : worst_weight % 2 ? "hazard" : "violation";
  return json_pack("{ss si si ss ss ss ss}", "state", state, "passed", passed, "tests", run, "kind",
                   nf_text_at(finding, "kind"), "id", nf_text_at(finding, "id"), "test",
                   nf_text_at(worst, "name"), "known", worst && worst_weight <= 2 ? " known" : "");
}

void nf_put_matrix_html(FILE *out, const nf_merged *merged) {
  json_t *columns = json_object(), *rows = gather(merged, columns);
  if (json_object_size(rows)) {
    fputs("<h2 id=\"conformance\">Conformance</h2>\n<p class=\"aside\">Tests passed, of those that "
          "apply. A cell with a failure opens its witness.</p>\n<div class=\"wide\"><table "
          "class=\"matrix\"><tr><th>target</th>",
          out);
    EACH(columns, at) fprintf(out, "<th>%s</th>", json_object_iter_key(at));
    fputs("</tr>\n", out);
    EACH(rows, row) {
      nf_fill_in(out, "<tr><th>{name} <small>{device}, contract {contract}</small></th>",
                 json_object_iter_value(row));
      EACH(columns, at) {
        json_t *cell = cell_of(merged, json_object_iter_value(row), json_object_iter_key(at));
        nf_fill_in(out,
                   !nf_integer_at(cell, "tests") ? "<td class=\"none\">–</td>"
                   : *nf_text_at(cell, "test")
                       ? "<td class=\"{state}{known}\"><a href=\"#{id}\" title=\"{test}: "
                         "{state}{known}\">{passed}/{tests}<small>{kind}</small></a></td>"
                       : "<td class=\"pass\">{passed}/{tests}</td>",
                   cell);
        json_decref(cell);
      }
      fputs("</tr>\n", out);
    }
    fputs("</table></div>\n", out);
  }
  json_decref(columns);
  json_decref(rows);
}

void nf_put_matrix_markdown(FILE *out, const nf_merged *merged) {
  json_t *columns = json_object(), *rows = gather(merged, columns);
  if (json_object_size(rows)) {
    fputs("| target | device |", out);
    EACH(columns, at) fprintf(out, " %s |", json_object_iter_key(at));
    fputs("\n|---|---|", out);
    EACH(columns, at) fputs("---|", out);
    EACH(rows, row) {
      char *start = nf_sprintf("| %s | %s |", nf_text_at(json_object_iter_value(row), "name"),
                               nf_text_at(json_object_iter_value(row), "device"));
      fputc('\n', out);
      nf_put_line(out, start);
      free(start);
      EACH(columns, at) {
        json_t *cell = cell_of(merged, json_object_iter_value(row), json_object_iter_key(at));
        nf_fill_in(out,
                   !nf_integer_at(cell, "tests")                      ? " – |"
                   : !*nf_text_at(cell, "test")                       ? " ✓ |"
                   : strcmp(nf_text_at(cell, "state"), "hazard") == 0 ? " hazard |"
                                                                      : " **violation** |",
                   cell);
        json_decref(cell);
      }
    }
    fputs("\n\n", out);
  }
  json_decref(columns);
  json_decref(rows);
}
