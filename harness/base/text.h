// Strings, lists of strings, and the quoting that keeps a user's text as text.
#ifndef NF_TEXT_H
#define NF_TEXT_H

#include "harness/base/error.h"

#include <stdio.h>

// Results are the caller's to free, unless const.
char *nf_sprintf(const char *format, ...) NF_PRINTF(1);
char *nf_strdup(const char *text);
// Truncates `text` if it does not fit.
void nf_copy_text(char *to, size_t size, const char *text);
bool nf_starts_with(const char *text, const char *prefix);
bool nf_ends_with(const char *text, const char *suffix);

// A string built with stdio.
typedef struct {
  FILE *out;
  char *data;
  size_t size;
} nf_text;

FILE *nf_text_open(nf_text *text);
char *nf_text_close(nf_text *text);

// A list that owns its strings. Unless it is empty, `items` ends with NULL and can serve as argv.
typedef struct {
  char **items;
  int count;
} nf_words;

void nf_words_add(nf_words *words, const char *format, ...) NF_PRINTF(2);
void nf_words_extend(nf_words *words, const nf_words *more);
bool nf_words_have(const nf_words *words, const char *word);
void nf_words_sort(nf_words *words);
void nf_words_free(nf_words *words);
// Splits as a shell does, with quotes and backslashes, but expands nothing.
bool nf_words_split(nf_words *words, const char *line, nf_error *error);

// These write text quoted as one shell word, and as a command line.
void nf_put_shell_word(FILE *out, const char *word);
void nf_put_command(FILE *out, const nf_words *words);
// Writes one line that is safe in a terminal or a // comment: control characters become spaces.
void nf_put_line(FILE *out, const char *text);
// Escapes text or an attribute's value for HTML or XML. What XML cannot hold becomes '?'.
void nf_put_markup(FILE *out, const char *text);
// Makes a file name of the text, with only letters, digits, '.', '_' and '-'.
char *nf_file_name(const char *text);
void nf_put_c_string(FILE *out, const char *text);
// Writes a Markdown code block, with a fence that the text cannot close.
void nf_put_code_block(FILE *out, const char *language, const char *text);

#endif
