// PTX as tokens, and its constant expressions.
#ifndef NF_PTX_LEXER_H
#define NF_PTX_LEXER_H

#include "module.h"

enum { NF_MOST_NESTING = 64 };

typedef enum { NF_END, NF_WORD, NF_DIRECTIVE, NF_LITERAL, NF_STRING, NF_MARK } nf_token_kind;

typedef struct {
  nf_arena *arena;
  const char *rest;
  int line, depth;
  // The next token. A directive has its dot, and a string has lost its quotes.
  nf_token_kind kind;
  const char *text;
} nf_lexer;

nf_lexer nf_lexer_open(nf_arena *arena, const char *text);
// Moves on, and gives the text of the token that it passed.
const char *nf_advance(nf_lexer *in);
bool nf_sees(const nf_lexer *in, const char *text);
bool nf_accept(nf_lexer *in, const char *text);
void nf_expect(nf_lexer *in, const char *text);
const char *nf_expect_kind(nf_lexer *in, nf_token_kind kind, const char *wanted);
__attribute__((noreturn)) void nf_unexpected(const nf_lexer *in, const char *wanted);
// Goes a level deeper, within the limit; the caller lowers `depth` again.
void nf_descend(nf_lexer *in);

nf_operand nf_parse_constant(nf_lexer *in);
// A whole number, from 0 to `most`.
uint64_t nf_parse_count(nf_lexer *in, uint64_t most);
// A number's bits, as an operand of this type.
uint64_t nf_bits_as(const nf_operand *number, const nf_type *type);

#endif
