#include "harness/finding/source_line.h"

#include "harness/base/files.h"

#include <string.h>

enum { MOST_TEXT = 200 };

static json_t *text_of(const char *path, int64_t line) {
  nf_error unread;
  char *all = nf_read_file(path, 64 << 20, NULL, &unread), *p = all;
  while (p && --line > 0)
    p = (p = strchr(p, '\n')) ? p + 1 : NULL;
  p = p ? p + strspn(p, " \t") : "";
  int length = (int)strcspn(p, "\r\n");
  while (length > MOST_TEXT ||
         (length && (strchr(" \t", p[length - 1]) || (p[length] & 0xc0) == 0x80)))
    length--;
  char *own = nf_sprintf("%.*s", length, p);
  json_t *text = nf_json_string(own);
  free(own);
  free(all);
  return text;
}

static bool lies_in(const char *path, const char *folder) {
  return nf_starts_with(path, folder) && path[strlen(folder)] == '/';
}

void nf_normalize_place(json_t *place, bool adds_text) {
  char *path = realpath(nf_text_at(place, "file"), NULL), *here = realpath(".", NULL);
  if (adds_text)
    json_object_set_new(place, "text", text_of(path ? path : "", nf_integer_at(place, "line")));
  // The path that the user knows may lead through a link.
  const char *given = nf_text_at(place, "file");
  const char *shown = here && lies_in(given, here) && !strstr(given, "/.") ? given : path;
  if (path)
    json_object_set_new(
        place, "file",
        nf_json_string(here && lies_in(shown, here) ? shown + strlen(here) + 1 : shown));
  free(path);
  free(here);
}
