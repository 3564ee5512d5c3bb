#include "harness/report/junit.h"

#include "harness/report/markup.h"
#include "harness/report/merge.h"

#include <string.h>

typedef struct {
  nf_text cases;
  int tests, failures, errors, skipped;
} suite;

static void open_case(suite *s, const char *target, const char *name) {
  s->tests++;
  fputs("    <testcase classname=\"", s->cases.out);
  nf_put_markup(s->cases.out, target);
  fputs("\" name=\"", s->cases.out);
  nf_put_markup(s->cases.out, name);
  fputs("\">", s->cases.out);
}

// A known finding, or a hazard that is let pass, shows as skipped: it neither fails nor passes.
static void add_case(suite *s, const char *target, const char *name, const char *id,
                     const json_t *skipped, const json_t *texts) {
  const json_t *finding = json_object_get(texts, id);
  const bool fails = json_is_true(json_object_get(finding, "fails"));
  open_case(s, target, name);
  s->failures += fails;
  s->skipped += !fails && (finding || skipped);
  if (finding) {
    fprintf(s->cases.out, fails ? "<failure message=\"%s\">" : "<skipped message=\"accepted: %s\">",
            id);
    nf_fill_in(s->cases.out, fails ? "{text}</failure>" : "{text}</skipped>", finding);
  } else if (skipped) {
    nf_fill_in(s->cases.out, "<skipped message=\"{reason}\"/>", skipped);
  }
  fputs("</testcase>\n", s->cases.out);
}

static void put_suite(FILE *out, const json_t *target, const json_t *result, const json_t *tests,
                      const json_t *texts) {
  const char *name = nf_text_at(target, "name");
  const json_t *findings = json_object_get(result, "findings");
  suite s = {0};
  nf_text_open(&s.cases);
  for (size_t i = 0; i < json_array_size(tests); i++) {
    const json_t *t = json_array_get(tests, i);
    if (nf_belongs_to(t, target))
      add_case(&s, name, nf_text_at(t, "name"), nf_text_at(t, "finding"),
               json_object_get(t, "reason") ? t : NULL, texts);
  }
  for (size_t i = 0, had = (size_t)s.tests; !had && i < json_array_size(findings); i++) {
    const json_t *f = json_array_get(findings, i);
    if (nf_belongs_to(f, target))
      add_case(&s, name, nf_text_at(f, "id"), nf_text_at(f, "id"), NULL, texts);
  }
  if (*nf_text_at(target, "error")) {
    open_case(&s, name, "could be tested");
    nf_fill_in(s.cases.out, "<error message=\"{error}\"/></testcase>\n", target);
    s.errors++;
  } else if (!s.tests) {
    add_case(&s, name, "no findings", "", NULL, texts);
  }
  char *cases = nf_text_close(&s.cases);
  nf_fill_in(out, "  <testsuite name=\"{name}\"", target);
  fprintf(out, " tests=\"%d\" failures=\"%d\" errors=\"%d\" skipped=\"%d\">\n", s.tests, s.failures,
          s.errors, s.skipped);
  nf_fill_in(out, "    <properties><property name=\"device\" value=\"{device}\"/></properties>\n",
             target);
  fprintf(out, "%s  </testsuite>\n", cases);
  free(cases);
}

char *nf_junit(const json_t *result, const json_t *tests, const json_t *texts) {
  const json_t *targets = json_object_get(result, "targets");
  bool is_explained = !*nf_text_at(result, "error");
  nf_text xml;
  FILE *out = nf_text_open(&xml);
  nf_fill_in(out,
             "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"nanfuzz\" "
             "time=\"{seconds}\">\n",
             result);
  for (size_t i = 0; i < json_array_size(targets); i++) {
    put_suite(out, json_array_get(targets, i), result, tests, texts);
    is_explained |= *nf_text_at(json_array_get(targets, i), "error") != '\0';
  }
  if (!is_explained) {
    json_t *run = json_pack("{sssO}", "name", "nanfuzz", "error", json_object_get(result, "error"));
    put_suite(out, run, NULL, NULL, NULL);
    json_decref(run);
  }
  fputs("</testsuites>\n", out);
  return nf_text_close(&xml);
}
