#include "harness/target/c_text.h"

#include "harness/base/text.h"

#include <ctype.h>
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
