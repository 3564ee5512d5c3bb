#include "harness/target/c_text.h"

#include "harness/base/text.h"
#include "harness/base/util.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static bool is_in_name(char c) { return isalnum((unsigned char)c) || c == '_'; }

const char *nf_token_end(const char *p) {
  if (nf_starts_with(p, "//"))
    return p + strcspn(p, "\n");
  if (nf_starts_with(p, "/*"))
    return strstr(p + 2, "*/") ? strstr(p + 2, "*/") + 2 : p + strlen(p);
  const char first = *p++;
  while (is_in_name(first) && (is_in_name(*p) || (isdigit((unsigned char)first) && *p == '\'')))
    p++;
  if (first != '"' && first != '\'')
    return p;
  while (*p && *p != first)
    p += 1 + (*p == '\\' && p[1]);
  return p + (*p != '\0');
}

bool nf_mentions(const char *text, const char *name) {
  bool is_member = false;
  for (const char *p = text, *end; *p; p = end) {
    end = nf_token_end(p);
    if (!is_member && (size_t)(end - p) == strlen(name) && nf_starts_with(p, name))
      return true;
    if (!isspace((unsigned char)*p))
      is_member =
          *p == '.' || (p > text && (nf_starts_with(p - 1, "->") || nf_starts_with(p - 1, "::")));
  }
  return false;
}

const char *nf_directive_end(const char *p) {
  while (*p && *p != '\n')
    p = *p == '\\' ? p + 1 + strspn(p + 1, "\r") + (p[1 + strspn(p + 1, "\r")] == '\n')
                   : nf_token_end(p);
  return p;
}

char nf_included_by(const char *line, char name[256]) {
  char start[300], opening[2] = "";
  nf_copy_text(start, (size_t)nf_min((int64_t)strcspn(line, "\n") + 1, sizeof start), line);
  return *(sscanf(start, " # include %1[\"<]%255[^\">]", opening, name) == 2 ? opening : "");
}
