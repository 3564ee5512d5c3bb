#include "harness/report/drawing.h"

#include "harness/base/util.h"
#include "harness/case/input_text.h"
#include "harness/case/notation.h"
#include "harness/report/markup.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { ALL_CELLS = 12, MOST_MARKS = 8, MOST_LINES = 16 };

static const char *class_of(const nf_format *f, nf_bits x, nf_bits fill) {
  return nf_is_nan(f, x)                         ? "nan"
         : nf_is_inf(f, x)                       ? "inf"
         : x == f->sign || nf_is_subnormal(f, x) ? "tiny"
         : x != fill                             ? "planted"
                                                 : "plain";
}

static void put_cell(FILE *out, const char *class, const char *text, int64_t at,
                     const json_t *finding) {
  const json_t *expected = json_object_get(finding, "expected_at"),
               *got = json_object_get(finding, "got_at");
  fprintf(out, "<li><small>%" PRId64 "</small><b class=\"%s\">%s</b>%s%s</li>", at, class, text,
          expected && json_integer_value(expected) == at ? "<i class=\"expected\">expected</i>"
                                                         : "",
          got && json_integer_value(got) == at ? "<i class=\"got\">returned</i>" : "");
}

static void want(nf_input *shown, int64_t at, int64_t length) {
  if (at >= 0 && at < length)
    nf_input_add(shown, at, 1);
}

// `finding` may be NULL, for a tensor that it points at no element of.
static void draw_row(FILE *out, const nf_input *input, int64_t row, const json_t *finding) {
  const nf_format *f = nf_spec_format(&input->spec);
  const int64_t n = nf_view_length(&input->spec.view), got = nf_integer_at(finding, "got_at");
  const int64_t start = n * row;
  nf_input shown = {0}; // a set of positions, held as marks so that nf_input_normalize sorts them
  for (int64_t i = 0; i < (n <= ALL_CELLS ? n : 2); i++) {
    want(&shown, i, n);
    want(&shown, n - 1 - i, n);
  }
  for (int64_t i = 0, marks = 0; i < input->mark_count && marks < MOST_MARKS; i++) {
    marks += input->marks[i].position >= start;
    want(&shown, input->marks[i].position - start, n);
  }
  want(&shown, nf_integer_at(finding, "expected_at"), n);
  want(&shown, got, n);
  nf_input_normalize(&shown);
  fputs("<ol class=\"cells\">", out);
  if (got < 0)
    put_cell(out, "outside", "outside", got, finding);
  for (int64_t i = 0, next = 0; i < shown.mark_count; i++) {
    const int64_t at = shown.marks[i].position;
    const nf_bits x = nf_input_at(input, start + at);
    if (at > next)
      fputs("<li class=\"gap\">⋯</li>", out);
    if (at >= next)
      put_cell(out, class_of(f, x, input->fill), nf_number_print(f, x).text, at, finding);
    next = at + 1;
  }
  if (got >= n && json_object_get(finding, "got_at"))
    put_cell(out, "outside", "outside", got, finding);
  fputs(n ? "</ol>\n" : "<li class=\"gap\">empty</li></ol>\n", out);
  nf_input_free(&shown);
}

static void put_caption(FILE *out, const nf_named_input *named, int64_t row) {
  fprintf(out, "<p class=\"aside\"><code>%s</code>, of shape ", named->name);
  nf_put_list(out, named->view.shape, named->view.rank);
  if (nf_view_slices(&named->input->spec.view) > 1)
    fprintf(out, "; its row %" PRId64, row);
  fputs("</p>\n", out);
}

void nf_draw_input(FILE *out, const nf_input *input, const json_t *finding) {
  for (int part = nf_first_part(&input->spec); part < nf_part_count(input); part++) {
    const nf_named_input named = nf_named_part(input, part);
    const int64_t last = nf_view_slices(&named.input->spec.view) - 1,
                  row = nf_max(part ? nf_telling_row(named.input)
                                    : nf_min(nf_integer_at(finding, "slice"), last),
                               0);
    if (input->extras)
      put_caption(out, &named, row);
    draw_row(out, named.input, row, part ? NULL : finding);
  }
}

void nf_draw_map(FILE *out, const json_t *map) {
  enum { LEFT = 36, WIDTH = 18, HEIGHT = 108 };
  const size_t count = json_array_size(map);
  if (count < 2)
    return;
  fprintf(out,
          "<figure><svg class=\"map\" role=\"img\" aria-label=\"failures by length and position\" "
          "width=\"%zu\" height=\"%d\"><text x=\"%d\" y=\"9\" "
          "text-anchor=\"end\">first</text><text x=\"%d\" y=\"%d\" text-anchor=\"end\">last</text>",
          LEFT + WIDTH * count + 4, HEIGHT + 42, LEFT - 4, LEFT - 4, HEIGHT);
  for (size_t i = 0; i < count; i++) {
    const json_t *column = json_array_get(map, i);
    const char *fails = nf_text_at(column, "fails");
    const double height = HEIGHT / fmax((double)strlen(fails), 1);
    for (size_t k = 0; fails[k]; k++)
      fprintf(out,
              "<rect class=\"%s\" x=\"%zu\" y=\"%.1f\" width=\"%d\" height=\"%.1f\"><title>length "
              "%" PRId64 ", position %lld: %s</title></rect>",
              fails[k] == 'x' ? "bad" : "good", LEFT + WIDTH * i, height * (double)k, WIDTH - 1,
              height - 1, nf_integer_at(column, "length"),
              json_integer_value(json_array_get(json_object_get(column, "positions"), k)),
              fails[k] == 'x' ? "fails" : "passes");
    fprintf(out,
            "<text transform=\"translate(%zu %d) rotate(-90)\" text-anchor=\"end\">%" PRId64
            "</text>",
            LEFT + WIDTH * i + 12, HEIGHT + 4, nf_integer_at(column, "length"));
  }
  fputs("</svg><figcaption>The same values at other lengths (across) and positions (down). Red "
        "fails.</figcaption></figure>\n",
        out);
}

static double sample_at(const json_t *timeline, size_t i, size_t column) {
  return json_number_value(json_array_get(json_array_get(timeline, i), column));
}

void nf_draw_progress(FILE *out, const json_t *runs, size_t column, const char *title) {
  enum { WIDTH = 300, HEIGHT = 100, TOP = 16 };
  const size_t count = json_array_size(runs), first = count > MOST_LINES ? count - MOST_LINES : 0;
  double longest = 0.01, most = 0;
  for (size_t r = first; r < count; r++) {
    const json_t *timeline = json_object_get(json_array_get(runs, r), "timeline");
    longest = fmax(longest, sample_at(timeline, json_array_size(timeline) - 1, 0));
    most = fmax(most, sample_at(timeline, json_array_size(timeline) - 1, column));
  }
  if (most <= 0)
    return;
  fprintf(out,
          "<figure><svg class=\"chart\" role=\"img\" aria-label=\"%s\" width=\"%d\" "
          "height=\"%d\"><path class=\"axis\" d=\"M1 %dV%dH%d\"/><text x=\"1\" "
          "y=\"10\">%.4g</text><text x=\"%d\" y=\"%d\" text-anchor=\"end\">%.4g s</text>",
          title, WIDTH + 2, HEIGHT + TOP + 16, TOP, TOP + HEIGHT, WIDTH, most, WIDTH,
          TOP + HEIGHT + 13, longest);
  for (size_t r = first; r < count; r++) {
    const json_t *timeline = json_object_get(json_array_get(runs, r), "timeline");
    fprintf(out, "<polyline points=\"1,%d", TOP + HEIGHT);
    for (size_t i = 0; i < json_array_size(timeline); i++)
      fprintf(out, " %.1f,%.1f", 1 + WIDTH * sample_at(timeline, i, 0) / longest,
              TOP + HEIGHT * (1 - sample_at(timeline, i, column) / most));
    nf_fill_in(out, "\"><title>{command}, {started}</title></polyline>", json_array_get(runs, r));
  }
  fprintf(out, "</svg><figcaption>%s</figcaption></figure>\n", title);
}
