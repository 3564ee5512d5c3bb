#include "tokens.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static void *grow(void *memory, size_t bytes) {
  memory = realloc(memory, bytes);
  if (!memory) {
    fputs("out of memory\n", stderr);
    _Exit(1);
  }
  return memory;
}

static bool is_name_char(char c) {
  return isalnum((unsigned char)c) || c == '_' || c == '$' || (c & 0x80);
}

static const char *quoted_end(const char *p) {
  char quote = *p++;
  while (*p && *p != quote && *p != '\n')
    p += *p == '\\' && p[1] ? 2 : 1;
  return p + (*p == quote);
}

// `p` is at the quote of R"delimiter( ... )delimiter".
static const char *raw_string_end(const char *p) {
  const char *delimiter = p + 1;
  size_t length = strcspn(delimiter, "(");
  for (p = delimiter + length; *p; p++)
    if (*p == ')' && strncmp(p + 1, delimiter, length) == 0 && p[1 + length] == '"')
      return p + length + 2;
  return p;
}

static const char *token_end(const char *p) {
  if (*p == '"' || *p == '\'')
    return quoted_end(p);
  if (!is_name_char(*p))
    return p + 1;
  const char *start = p;
  bool number = isdigit((unsigned char)*p);
  while (is_name_char(*p) || (number && (*p == '.' || (*p == '\'' && is_name_char(p[1])))))
    p++;
  return *p == '"' && p[-1] == 'R' && p - start <= 3 ? raw_string_end(p) : p;
}

// A line marker, `# 12 "file" flags`, says where the next line is from. Flag 3: a system header.
static const char *read_directive(const char *p, nf_token *place) {
  const char *end = p + strcspn(p, "\n");
  char *rest;
  long line = strtol(p + 1, &rest, 10);
  if (rest != p + 1 && rest[0] == ' ' && rest[1] == '"') {
    const char *flags = quoted_end(rest + 1);
    place->line = (int)line - 1;
    place->file = rest + 1;
    place->in_system_header = memchr(flags, '3', (size_t)(end - flags)) != NULL;
  }
  return end;
}

nf_tokens nf_tokens_read(FILE *in) {
  nf_tokens tokens = {0};
  size_t size = 0, got;
  do {
    tokens.text = grow(tokens.text, size + (1 << 20) + 1);
    size += got = fread(tokens.text + size, 1, 1 << 20, in);
  } while (got > 0);
  tokens.text[size] = '\0';

  nf_token place = {.file = "\"\"", .line = 1};
  for (const char *p = tokens.text; *p;) {
    if (*p == '#' && (p == tokens.text || p[-1] == '\n')) {
      p = read_directive(p, &place);
    } else if (isspace((unsigned char)*p)) {
      place.line += *p++ == '\n';
    } else {
      if (tokens.count % 65536 == 0)
        tokens.items = grow(tokens.items, (size_t)(tokens.count + 65536) * sizeof place);
      place.start = p;
      p = token_end(p);
      place.length = (int)(p - place.start);
      tokens.items[tokens.count++] = place;
    }
  }
  return tokens;
}

void nf_tokens_write(const nf_tokens *tokens, FILE *out) {
  const char *written = tokens->text;
  for (int i = 0; i < tokens->count; i++) {
    const nf_token *t = &tokens->items[i];
    if (!t->before && !t->instead && !t->after)
      continue;
    fwrite(written, 1, (size_t)(t->start - written), out);
    fprintf(out, "%s%.*s%s%s", t->before ? t->before : "", t->instead ? 0 : t->length, t->start,
            t->instead ? t->instead : "", t->after ? t->after : "");
    written = t->start + t->length;
  }
  fputs(written, out);
}

void nf_tokens_free(nf_tokens *tokens) {
  for (int i = 0; i < tokens->count; i++) {
    free(tokens->items[i].before);
    free(tokens->items[i].after);
  }
  free(tokens->items);
  free(tokens->text);
}

static char first_char(const nf_tokens *tokens, int i) {
  return *(i >= 0 && i < tokens->count ? tokens->items[i].start : "");
}

bool nf_token_is(const nf_tokens *tokens, int i, const char *text) {
  return first_char(tokens, i) == *text && (size_t)tokens->items[i].length == strlen(text) &&
         strncmp(tokens->items[i].start, text, strlen(text)) == 0;
}

bool nf_token_is_name(const nf_tokens *tokens, int i) {
  return is_name_char(first_char(tokens, i)) && !isdigit((unsigned char)first_char(tokens, i));
}

bool nf_token_is_any(const nf_tokens *tokens, int i, const char *characters) {
  return first_char(tokens, i) && strchr(characters, first_char(tokens, i));
}

int nf_token_partner(const nf_tokens *tokens, int i) {
  bool angle = nf_token_is_any(tokens, i, "<>"), forward = nf_token_is_any(tokens, i, "([{<");
  const char *deeper = forward ? "([{" : ")]}", *shallower = forward ? ")]}" : "([{";
  for (int depth = 0, angles = 0; first_char(tokens, i); i += forward ? 1 : -1) {
    depth += nf_token_is_any(tokens, i, deeper) - nf_token_is_any(tokens, i, shallower);
    bool shift = nf_token_is(tokens, i, "<") &&
                 (nf_token_is(tokens, i + 1, "<") || nf_token_is(tokens, i - 1, "<"));
    if (angle && depth == 0 && !shift && !nf_token_is(tokens, i - 1, "-"))
      angles += nf_token_is(tokens, i, "<") - nf_token_is(tokens, i, ">");
    if (depth < 0 || (angle && nf_token_is(tokens, i, ";")))
      break;
    if (depth == 0 && angles == 0)
      return i;
  }
  return -1;
}

void nf_token_add(char **text, const char *format, ...) {
  va_list args;
  va_start(args, format);
  size_t old = *text ? strlen(*text) : 0, more = (size_t)vsnprintf(NULL, 0, format, args) + 1;
  va_end(args);
  *text = grow(*text, old + more);
  va_start(args, format);
  vsnprintf(*text + old, more, format, args);
  va_end(args);
}
