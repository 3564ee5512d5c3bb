// Preprocessed C++ as tokens that can be edited and written back, with lines left as they were.
#ifndef NF_TOKENS_H
#define NF_TOKENS_H

#include <stdbool.h>
#include <stdio.h>

typedef struct {
  const char *start; // punctuation comes a character at a time
  int length;
  bool in_system_header;
  const char *file; // in quotes
  int line;
  char *before, *after; // text to write around it
  const char *instead;  // and in its place
} nf_token;

typedef struct {
  char *text;
  nf_token *items;
  int count;
} nf_tokens;

nf_tokens nf_tokens_read(FILE *in);
void nf_tokens_write(const nf_tokens *tokens, FILE *out);
void nf_tokens_free(nf_tokens *tokens);

// All are false for an index outside the list.
bool nf_token_is(const nf_tokens *tokens, int i, const char *text);
bool nf_token_is_name(const nf_tokens *tokens, int i);
bool nf_token_is_any(const nf_tokens *tokens, int i, const char *characters);
// The bracket that pairs with the one at i, or -1.
int nf_token_partner(const nf_tokens *tokens, int i);

// Adds to a token's `before` or `after`.
__attribute__((format(printf, 2, 3))) void nf_token_add(char **text, const char *format, ...);

#endif
