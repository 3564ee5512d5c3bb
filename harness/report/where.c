#include "harness/report/where.h"

#include "harness/base/files.h"
#include "harness/base/util.h"
#include "harness/report/markup.h"

#include <string.h>

enum { MOST_COLUMNS = 20, COLUMN = 34, ROW = 24, HEAD = 76, LEFT = 52, WORDS = 760 };

// Writes FILE:LINE. nf_fill_in would put commas in a large line number.
static void put_place(FILE *out, const json_t *place, bool is_short) {
  const char *file = nf_text_at(place, "file");
  nf_put_markup(out, is_short ? nf_base_name(file) : file);
  fprintf(out, ":%lld", (long long)nf_integer_at(place, "line"));
}

static void put_line(FILE *out, const json_t *place) {
  put_place(out, place, false);
  nf_fill_in(out, "<code class=\"line\">{text}</code>", place);
}

void nf_put_where(FILE *out, const json_t *where) {
  const json_t *callers = json_object_get(where, "callers"),
               *other = json_object_get(where, "other");
  if (!json_is_object(where))
    return;
  fputs("<dt>where<dd>", out);
  put_line(out, where);
  nf_fill_in(out, "{what}", where);
  for (size_t i = 0; i < json_array_size(callers); i++) {
    fputs(i ? ", " : "<dt>inlined at<dd>", out);
    put_place(out, json_array_get(callers, i), true);
  }
  if (json_is_object(other)) {
    fputs("<dt>against<dd>", out);
    put_line(out, other);
  }
  nf_fill_in(out, *nf_text_at(where, "fix") ? "<dt>fix<dd>{fix}" : "", where);
}

// The figure's columns: one for each thread on the path, sorted by kernel, block and thread.
typedef struct {
  const json_t *items[MOST_COLUMNS];
  int count;
} columns;

enum { BY_KERNEL, BY_BLOCK, BY_WARP, BY_THREAD };

static int compare(const json_t *a, const json_t *b, int level) {
  const int64_t unit = level == BY_WARP ? 32 : 1;
  const int64_t differences[] = {
      nf_integer_at(a, "kernel") - nf_integer_at(b, "kernel"),
      level ? strverscmp(nf_text_at(a, "block"), nf_text_at(b, "block")) : 0,
      level > BY_BLOCK ? nf_integer_at(a, "thread") / unit - nf_integer_at(b, "thread") / unit : 0};
  const int64_t first = differences[0]   ? differences[0]
                        : differences[1] ? differences[1]
                                         : differences[2];
  return (first > 0) - (first < 0);
}

// -1 if the thread has no column.
static int column_of(const columns *all, const json_t *thread) {
  for (int i = 0; thread && i < all->count; i++)
    if (compare(all->items[i], thread, BY_THREAD) == 0)
      return i;
  return -1;
}

static void add_column(columns *all, const json_t *thread) {
  if (!thread || all->count == MOST_COLUMNS || column_of(all, thread) >= 0)
    return;
  int at = all->count++;
  for (; at && compare(all->items[at - 1], thread, BY_THREAD) > 0; at--)
    all->items[at] = all->items[at - 1];
  all->items[at] = thread;
}

static int x_of(int column) { return LEFT + COLUMN * column + COLUMN / 2; }

static void draw_columns(FILE *out, const columns *all, int height) {
  static const char *const names[] = {"kernel", "block", "warp", "thread"};
  for (int level = BY_KERNEL; level <= BY_THREAD; level++) {
    const int top = 18 * level;
    fprintf(out, "<text x=\"0\" y=\"%d\">%s</text>", top + 13, names[level]);
    for (int first = 0, end = 0; first < all->count; first = end) {
      while (end < all->count && compare(all->items[first], all->items[end], level) == 0)
        end++;
      if (level != BY_THREAD)
        fprintf(out, "<rect class=\"%s\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"4\"/>",
                names[level], LEFT + COLUMN * first + 1 + 2 * level, top + 1,
                COLUMN * (end - first) - 2 - 4 * level, height - top - 2 - 2 * level);
      fprintf(out, "<text class=\"middle\" x=\"%d\" y=\"%d\">", (x_of(first) + x_of(end - 1)) / 2,
              top + 13);
      if (level <= BY_BLOCK)
        nf_fill_in(out, level ? "{block}" : "{kernel}", all->items[first]);
      else
        fprintf(out, "%lld",
                (long long)nf_integer_at(all->items[first], "thread") /
                    (level == BY_WARP ? 32 : 1));
      fputs("</text>", out);
    }
  }
}

static void draw_edge(FILE *out, const char *class, int from, int to, int y) {
  if (from >= 0 && to >= 0)
    fprintf(out, "<path class=\"%s\" d=\"M%d %dC%d %d %d %d %d %d\"/>", class, x_of(from), y - ROW,
            x_of(from), y - ROW / 3, x_of(to), y - 2 * ROW / 3, x_of(to), y);
}

void nf_draw_path(FILE *out, const json_t *path) {
  const size_t count = json_array_size(path);
  columns all = {0};
  for (size_t i = 0; i < 2 * count; i++)
    add_column(&all, i < count ? json_array_get(path, i)
                               : json_object_get(json_array_get(path, i - count), "rival"));
  if (count < 2)
    return;
  const int words = LEFT + COLUMN * all.count + 12, height = HEAD + ROW * (int)count;
  fprintf(out,
          "<figure><svg class=\"path\" role=\"img\" aria-label=\"The winner's path\" width=\"%d\" "
          "height=\"%d\">",
          words + WORDS, height);
  draw_columns(out, &all, height);
  for (size_t i = 0; i < count; i++) {
    const json_t *step = json_array_get(path, i);
    const char *part = nf_text_at(step, "part");
    const char *class = strcmp(part, "winner") == 0  ? "winner"
                        : strcmp(part, "fault") == 0 ? "fault"
                                                     : "result";
    const int column = column_of(&all, step),
              rival = column_of(&all, json_object_get(step, "rival")),
              y = HEAD + ROW * (int)i + ROW / 2;
    if (i && rival != column)
      draw_edge(out, "rival", rival, column, y);
    if (i)
      draw_edge(out, *class == 'r' ? "result" : "winner",
                column_of(&all, json_array_get(path, i - 1)), column, y);
    if (column >= 0)
      fprintf(out, "<circle class=\"%s\" cx=\"%d\" cy=\"%d\" r=\"%d\"/>", class, x_of(column), y,
              *class == 'f' ? 7 : 4);
    fprintf(out, "<text class=\"%s\" x=\"%d\" y=\"%d\">", class, words, y + 4);
    put_place(out, step, true);
    nf_fill_in(out,
               nf_integer_at(step, "times") ? " · {what}; {times} times in all</text>"
                                            : " · {what}</text>",
               step);
  }
  fputs("</svg><figcaption>The winner's path, what it met on the way, and the step that went "
        "wrong.</figcaption></figure>\n",
        out);
}

// The comparisons, keyed by target and source position, each with the outcomes that any run saw.
static json_t *gather_comparisons(const json_t *runs) {
  json_t *all = json_object();
  for (size_t r = 0; r < json_array_size(runs); r++) {
    const json_t *targets = json_object_get(json_array_get(runs, r), "targets");
    for (size_t t = 0; t < json_array_size(targets); t++) {
      const json_t *target = json_array_get(targets, t),
                   *list = json_object_get(target, "comparisons");
      for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *own = json_array_get(list, i), *outcomes = json_object_get(own, "seen");
        char *key =
            nf_sprintf("%s\n%s\n%s\n%lld", nf_text_at(target, "name"), nf_text_at(own, "file"),
                       nf_text_at(own, "text"), (long long)nf_integer_at(own, "column"));
        if (!json_object_get(all, key))
          json_object_set_new(all, key,
                              json_pack("{sOsOs{}}", "name", json_object_get(target, "name"),
                                        "place", own, "seen"));
        for (size_t k = 0; k < json_array_size(outcomes); k++)
          json_object_set_new(json_object_get(json_object_get(all, key), "seen"),
                              json_string_value(json_array_get(outcomes, k)), json_true());
        free(key);
      }
    }
  }
  return all;
}

void nf_put_comparisons(FILE *out, const json_t *runs) {
  json_t *all = gather_comparisons(runs), *each;
  const char *key;
  int listed = 0;
  json_object_foreach(all, key, each) {
    const json_t *seen = json_object_get(each, "seen");
    if (json_object_get(seen, "unordered"))
      continue;
    fputs(listed++ ? ""
                   : "<h2 id=\"comparisons\">Comparisons left untried</h2>\n<div "
                     "class=\"wide\"><table><tr><th>target<th>line<th></tr>\n",
          out);
    nf_fill_in(out, "<tr><td><code>{name}</code><td>", each);
    put_line(out, json_object_get(each, "place"));
    fputs(json_object_size(seen) ? "<td>never met a NaN</tr>\n" : "<td>never ran</tr>\n", out);
  }
  fputs(listed ? "</table></div>\n" : "", out);
  if (json_object_size(all))
    fprintf(out,
            "<p class=\"aside\">%d of the %d comparisons of floats in the source met a NaN.</p>\n",
            (int)json_object_size(all) - listed, (int)json_object_size(all));
  json_decref(all);
}
