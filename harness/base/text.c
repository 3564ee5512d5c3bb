#include "harness/base/text.h"

#include "harness/base/util.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

static char *format_new(const char *format, va_list args) {
  char *text;
  return nf_checked(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *nf_sprintf(const char *format, ...) {
  va_list args;
  va_start(args, format);
  char *text = format_new(format, args);
  va_end(args);
  return text;
}

char *nf_strdup(const char *text) { return nf_checked(strdup(text)); }

void nf_copy_text(char *to, size_t size, const char *text) {
  size_t length = strnlen(text, size - 1);
  memmove(to, text, length);
  to[length] = '\0';
}

bool nf_starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool nf_ends_with(const char *text, const char *suffix) {
  size_t length = strlen(text), tail = strlen(suffix);
  return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

FILE *nf_text_open(nf_text *text) {
  return text->out = nf_checked(open_memstream(&text->data, &text->size));
}

char *nf_text_close(nf_text *text) { return nf_checked(fclose(text->out) ? NULL : text->data); }

void nf_words_add(nf_words *words, const char *format, ...) {
  va_list args;
  va_start(args, format);
  char *word = format_new(format, args);
  va_end(args);
  words->items = nf_realloc(words->items, (size_t)(words->count + 2) * sizeof *words->items);
  words->items[words->count++] = word;
  words->items[words->count] = NULL;
}

void nf_words_extend(nf_words *words, const nf_words *more) {
  for (int i = 0; i < more->count; i++)
    nf_words_add(words, "%s", more->items[i]);
}

static int compare_words(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

void nf_words_sort(nf_words *words) {
  if (words->count > 1)
    qsort(words->items, (size_t)words->count, sizeof *words->items, compare_words);
}

bool nf_words_have(const nf_words *words, const char *word) {
  for (int i = 0; i < words->count; i++)
    if (strcmp(words->items[i], word) == 0)
      return true;
  return false;
}

void nf_words_free(nf_words *words) {
  for (int i = 0; i < words->count; i++)
    free(words->items[i]);
  free(words->items);
  *words = (nf_words){0};
}

bool nf_words_split(nf_words *words, const char *line, nf_error *error) {
  char *word = nf_alloc(strlen(line) + 1);
  char quote = 0;
  for (const char *p = line; *p;) {
    if (isspace((unsigned char)*p)) {
      p++;
      continue;
    }
    int length = 0;
    for (; *p && (quote || !isspace((unsigned char)*p)); p++) {
      if (*p == quote)
        quote = 0;
      else if (!quote && (*p == '\'' || *p == '"'))
        quote = *p;
      else if (*p == '\\' && quote != '\'' && p[1])
        word[length++] = *++p;
      else
        word[length++] = *p;
    }
    nf_words_add(words, "%.*s", length, word);
  }
  free(word);
  return !quote || nf_bad_input(error, "a %c quote is not closed in: %s", quote, line);
}

void nf_put_shell_word(FILE *out, const char *word) {
  bool plain = *word;
  for (const char *p = word; *p; p++)
    plain &= isalnum((unsigned char)*p) || strchr("_-+=/.,:@%", *p);
  if (plain) {
    fputs(word, out);
    return;
  }
  fputc('\'', out);
  for (const char *p = word; *p; p++) {
    if (*p == '\'')
      fputs("'\\''", out);
    else
      fputc(*p, out);
  }
  fputc('\'', out);
}

void nf_put_command(FILE *out, const nf_words *words) {
  for (int i = 0; i < words->count; i++) {
    fputs(i ? " " : "", out);
    nf_put_shell_word(out, words->items[i]);
  }
}

void nf_put_line(FILE *out, const char *text) {
  for (const char *p = text; *p; p++)
    fputc(iscntrl((unsigned char)*p) ? ' ' : *p, out);
}

void nf_put_c_string(FILE *out, const char *text) {
  fputc('"', out);
  for (const unsigned char *p = (const unsigned char *)text; *p; p++) {
    if (isprint(*p) && !strchr("\"\\?", *p))
      fputc(*p, out);
    else
      fprintf(out, "\\%03o", *p);
  }
  fputc('"', out);
}

void nf_put_code_block(FILE *out, const char *language, const char *text) {
  size_t ticks = 3;
  for (const char *p = text; (p = strchr(p, '`')); p += strspn(p, "`"))
    if (strspn(p, "`") >= ticks)
      ticks = strspn(p, "`") + 1;
  char *fence = memset(nf_alloc(ticks + 1), '`', ticks);
  fprintf(out, "%s%s\n%s%s%s\n", fence, language, text, nf_ends_with(text, "\n") ? "" : "\n",
          fence);
  free(fence);
}

void nf_put_markup(FILE *out, const char *text) {
  for (const unsigned char *p = (const unsigned char *)text; *p; p++) {
    if (strchr("<>&\"'", *p))
      fprintf(out, "&#%d;", *p);
    else if (p[0] == 0xef && p[1] == 0xbf && p[2] >= 0xbe)
      fputc('?', out), p += 2; // U+FFFE and U+FFFF
    else
      fputc(*p < ' ' && *p != '\n' && *p != '\t' ? '?' : *p, out);
  }
}

char *nf_file_name(const char *text) {
  char *name = nf_sprintf("%.120s", text + strspn(text, "./"));
  for (char *p = name; *p; p++)
    if (!isalnum((unsigned char)*p) && !strchr("._", *p))
      *p = '-';
  return name;
}
