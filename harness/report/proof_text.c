#include "harness/report/proof_text.h"

#include "harness/report/markup.h"

#include <stdlib.h>
#include <string.h>

static long long end_of(const json_t *ranges, size_t i, size_t which) {
  return json_integer_value(json_array_get(json_array_get(ranges, i), which));
}

char *nf_ranges_text(const json_t *ranges) {
  enum { MOST_SHOWN = 8 };
  nf_text text;
  FILE *out = nf_text_open(&text);
  for (size_t i = 0; i < json_array_size(ranges) && i < MOST_SHOWN; i++)
    fprintf(out, end_of(ranges, i, 0) == end_of(ranges, i, 1) ? "%s%lld" : "%s%lld:%lld",
            i ? "," : "", end_of(ranges, i, 0), end_of(ranges, i, 1));
  if (json_array_size(ranges) > MOST_SHOWN)
    fprintf(out, " and %zu more ranges up to %lld", json_array_size(ranges) - MOST_SHOWN,
            end_of(ranges, json_array_size(ranges) - 1, 1));
  return nf_text_close(&text);
}

static void add_line(nf_words *lines, const char *before, const json_t *ranges, const char *after) {
  char *text = nf_ranges_text(ranges);
  if (*text)
    nf_words_add(lines, "%s at length%s %s%s%s", before, strpbrk(text, ":,") ? "s" : "", text,
                 *after ? ": " : "", after);
  free(text);
}

static void add_terms(nf_words *lines, const json_t *proof) {
  char *rows = nf_ranges_text(json_object_get(proof, "rows"));
  const char *arguments = nf_text_at(proof, "arguments");
  char *calls = *nf_text_at(proof, "case")
                    ? nf_strdup("the shape, strides and other arguments of this case")
                    : nf_sprintf("%s contiguous row%s%s%s", rows, strcmp(rows, "1") == 0 ? "" : "s",
                                 *arguments ? " and " : "", arguments);
  nf_words_add(lines, "  for %s and %s, contract %s, with %s", nf_text_at(proof, "op"),
               nf_text_at(proof, "dtype"), nf_text_at(proof, "contract"), calls);
  free(calls);
  const long long layouts = nf_integer_at(proof, "layouts");
  if (layouts)
    nf_words_add(lines,
                 "  and with %lld random layout%s at each length; one that is broadcast, or whose "
                 "slices have several strides, is only tested",
                 layouts, layouts > 1 ? "s" : "");
  const json_t *launch = json_object_get(proof, "launch");
  const long long multiprocessors = nf_integer_at(launch, "multiprocessors");
  nf_words_add(
      lines,
      multiprocessors ? "  launched as %s at length %lld, on a device of %lld multiprocessors"
                      : "  launched as %s at length %lld",
      nf_text_at(launch, "kernels"), (long long)nf_integer_at(launch, "length"), multiprocessors);
  nf_words_add(lines,
               "  with no race and no access out of bounds; the proof is of the PTX, and not "
               "of what ptxas makes of it");
  free(rows);
}

static nf_words lines_of(const json_t *proof) {
  nf_words lines = {0};
  const char *left_out = nf_text_at(proof, "left_out"), *dtype = nf_text_at(proof, "dtype");
  char *claim = *left_out ? nf_sprintf("proved for every input that has no %s,", left_out)
                : strchr("iu", *dtype)
                    ? nf_strdup("proved for every input, ties included,")
                    : nf_strdup("proved for every input, NaN, inf, -0 and ties included,");
  add_line(&lines, claim, json_object_get(proof, "proved"), "");
  if (lines.count)
    add_terms(&lines, proof);
  add_line(&lines, "fails", json_object_get(proof, "failed"), "");
  const json_t *reasons = json_object_get(proof, "reasons");
  for (size_t i = 0; i < json_array_size(reasons); i++)
    add_line(&lines, "unknown", json_object_get(json_array_get(reasons, i), "lengths"),
             nf_text_at(json_array_get(reasons, i), "reason"));
  free(claim);
  return lines;
}

void nf_put_proof(FILE *out, const json_t *proof) {
  nf_words lines = lines_of(proof);
  for (int i = 0; i < lines.count; i++) {
    nf_put_line(out, lines.items[i]);
    fputc('\n', out);
  }
  nf_words_free(&lines);
}

// A bar from the shortest length to the longest.
static void draw_lengths(FILE *out, const json_t *proof) {
  static const char *const parts[] = {"proved", "unknown", "failed"};
  long long first = INT64_MAX, last = 0;
  for (int k = 0; k < 3; k++) {
    const json_t *ranges = json_object_get(proof, parts[k]);
    for (size_t i = 0; i < json_array_size(ranges); i++) {
      first = end_of(ranges, i, 0) < first ? end_of(ranges, i, 0) : first;
      last = end_of(ranges, i, 1) > last ? end_of(ranges, i, 1) : last;
    }
  }
  if (first > last)
    return;
  fprintf(out,
          "<div class=\"lengths\"><span>%lld</span><svg viewBox=\"%lld 0 %lld 1\" "
          "preserveAspectRatio=\"none\" role=\"img\" aria-label=\"the lengths\">",
          first, first, last - first + 1);
  for (int k = 0; k < 3; k++) {
    const json_t *ranges = json_object_get(proof, parts[k]);
    for (size_t i = 0; i < json_array_size(ranges); i++)
      fprintf(out,
              "<rect class=\"%s\" x=\"%lld\" width=\"%lld\" height=\"1\"><title>%s</title></rect>",
              parts[k], end_of(ranges, i, 0), end_of(ranges, i, 1) - end_of(ranges, i, 0) + 1,
              parts[k]);
  }
  fprintf(out, "</svg><span>%lld</span></div>\n", last);
}

void nf_put_proofs_html(FILE *out, const json_t *runs) {
  json_t *latest = json_object(), *proof;
  for (size_t i = 0; i < json_array_size(runs); i++) {
    const json_t *proofs = json_object_get(json_array_get(runs, i), "proofs");
    for (size_t k = 0; k < json_array_size(proofs); k++) {
      proof = json_array_get(proofs, k);
      char *key = nf_sprintf("%s %s %s %s", nf_text_at(proof, "target"), nf_text_at(proof, "op"),
                             nf_text_at(proof, "dtype"), nf_text_at(proof, "case"));
      json_object_set(latest, key, proof);
      free(key);
    }
  }
  fputs(json_object_size(latest) ? "<h2 id=\"proofs\">Proofs</h2>\n" : "", out);
  const char *key;
  json_object_foreach(latest, key, proof) {
    nf_fill_in(out, "<section class=\"proof\"><h3><code>{target}</code> {op} {dtype} {case}</h3>\n",
               proof);
    draw_lengths(out, proof);
    nf_words lines = lines_of(proof);
    for (int i = 0; i < lines.count; i++) {
      fputs(*lines.items[i] == ' ' ? "<p class=\"aside\">" : "<p>", out);
      nf_put_markup(out, lines.items[i]);
      fputs("</p>\n", out);
    }
    fputs("</section>\n", out);
    nf_words_free(&lines);
  }
  json_decref(latest);
}
