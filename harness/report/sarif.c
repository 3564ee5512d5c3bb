#include "harness/report/sarif.h"

#include "harness/base/text.h"
#include "harness/base/util.h"
#include "reference/verdict.h"

#include <ctype.h>
#include <xxhash.h>

static json_t *uri_of(const char *path) {
  nf_text text;
  fputs(*path == '/' ? "file://" : "", nf_text_open(&text));
  for (const unsigned char *p = (const unsigned char *)path; *p; p++)
    fprintf(text.out, isalnum(*p) || strchr("/-._~", *p) ? "%c" : "%%%02X", *p);
  char *uri = nf_text_close(&text);
  json_t *string = json_string(uri);
  free(uri);
  return string;
}

// In a message, brackets make links and braces make placeholders.
static json_t *message_of(const char *words) {
  nf_text text;
  FILE *out = nf_text_open(&text);
  for (const char *p = words; *p; p++) {
    if (strchr("[]\\{}", *p))
      fputc(strchr("{}", *p) ? *p : '\\', out);
    fputc(*p, out);
  }
  char *escaped = nf_text_close(&text);
  json_t *message = json_pack("{so}", "text", nf_json_string(escaped));
  free(escaped);
  return message;
}

static json_t *location_of(const json_t *place) {
  return json_pack("{s{s{so}s{sI}}}", "physicalLocation", "artifactLocation", "uri",
                   uri_of(nf_text_at(place, "file")), "region", "startLine",
                   (json_int_t)nf_max(nf_integer_at(place, "line"), 1));
}

static json_t *related_to(const json_t *where) {
  const json_t *callers = json_object_get(where, "callers"),
               *other = json_object_get(where, "other");
  json_t *list = json_array();
  for (size_t i = 0; i < json_array_size(callers) + json_is_object(other); i++) {
    const bool is_caller = i < json_array_size(callers);
    json_t *location = location_of(is_caller ? json_array_get(callers, i) : other);
    json_object_update_new(location,
                           json_pack("{sIso}", "id", (json_int_t)i + 1, "message",
                                     message_of(is_caller ? "inlined here" : "the other access")));
    json_array_append_new(list, location);
  }
  return list;
}

// The fingerprint has the line's text, not its number, so it survives edits elsewhere in the file.
static json_t *fingerprint_of(const json_t *f) {
  const json_t *where = json_object_get(f, "where");
  char *identity =
      nf_sprintf("%s\n%s\n%s", nf_text_at(f, "target"), nf_text_at(where, "file"),
                 *nf_text_at(where, "text") ? nf_text_at(where, "text") : nf_text_at(f, "id"));
  json_t *hash =
      json_sprintf("%016llx", (unsigned long long)XXH3_64bits(identity, strlen(identity)));
  free(identity);
  return json_pack("{so}", "nanfuzz/v1", hash);
}

static json_t *result_of(const json_t *f, const json_t *own) {
  const json_t *where = json_object_get(f, "where"), *place = json_is_object(where) ? where : own;
  json_t *result = json_pack("{sssssososo}", "ruleId", nf_text_at(f, "kind"), "level",
                             !json_is_true(json_object_get(own, "fails"))       ? "note"
                             : strcmp(nf_text_at(f, "severity"), "hazard") == 0 ? "warning"
                                                                                : "error",
                             "message", message_of(nf_text_at(own, "text")), "relatedLocations",
                             related_to(where), "partialFingerprints", fingerprint_of(f));
  json_object_set_new(result, "locations", json_pack("[o]", location_of(place)));
  return result;
}

char *nf_sarif(const json_t *result, const json_t *texts) {
  const json_t *findings = json_object_get(result, "findings");
  const char *error = nf_text_at(result, "error");
  json_t *rules = json_array(), *results = json_array();
  for (int kind = NF_PASS + 1; kind < NF_KIND_COUNT; kind++)
    json_array_append_new(rules, json_pack("{sss{ss}}", "id", nf_kinds[kind].name,
                                           "shortDescription", "text", nf_kinds[kind].rule));
  for (size_t i = 0; i < json_array_size(findings); i++) {
    const json_t *f = json_array_get(findings, i);
    if (!json_is_true(json_object_get(f, "known"))) // GitHub would show it, even if suppressed
      json_array_append_new(results, result_of(f, json_object_get(texts, nf_text_at(f, "id"))));
  }
  json_t *log = json_pack(
      "{sss[{s{s{ssssso}}s[{sbso}]so}]}", "version", "2.1.0", "runs", "tool", "driver", "name",
      "nanfuzz", "version", NF_VERSION, "rules", rules, "invocations", "executionSuccessful",
      !*error, "toolExecutionNotifications",
      *error ? json_pack("[{ssso}]", "level", "error", "message", message_of(error)) : json_array(),
      "results", results);
  char *text = json_dumps(log, JSON_INDENT(1));
  json_decref(log);
  return text;
}
