#include "lexer.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void nf_unexpected(const nf_lexer *in, const char *wanted) {
  if (in->kind == NF_END)
    nf_arena_fail(in->arena, "line %d: expected %s, but the file ends", in->line, wanted);
  nf_arena_fail(in->arena, "line %d: expected %s, not \"%.60s\"", in->line, wanted, in->text);
}

void nf_descend(nf_lexer *in) {
  if (++in->depth > NF_MOST_NESTING)
    nf_arena_fail(in->arena, "line %d: nested more than %d deep", in->line, NF_MOST_NESTING);
}

static void skip_space(nf_lexer *in) {
  for (const char *end;; in->rest = end) {
    const char *p = in->rest;
    if (isspace((unsigned char)*p))
      end = p + 1;
    else if (p[0] == '/' && p[1] == '/')
      end = p + strcspn(p, "\n");
    else if (p[0] == '/' && p[1] == '*' && (end = strstr(p + 2, "*/")))
      end += 2;
    else
      return;
    for (; p < end; p++)
      in->line += *p == '\n';
  }
}

static bool is_in_name(char c) { return isalnum((unsigned char)c) || c == '_' || c == '$'; }

// A word runs on through dots, as an opcode does; a directive does not.
static const char *end_of_name(const char *p, bool has_dots) {
  for (p++;; p++) {
    if (p[0] == ':' && p[1] == ':')
      p++;
    else if (!is_in_name(*p) && !(has_dots && *p == '.'))
      return p;
  }
}

static const char *end_of_literal(const char *p) {
  const bool is_decimal = !(p[0] == '0' && p[1] && strchr("xXfFdD", p[1]));
  for (p++; is_in_name(*p) || *p == '.' ||
            (is_decimal && *p && strchr("+-", *p) && strchr("eE", p[-1]));)
    p++;
  return p;
}

static const char *end_of_string(const nf_lexer *in, const char *p) {
  for (p++; *p != '"'; p += 1 + (p[0] == '\\' && p[1]))
    if (!*p || *p == '\n')
      nf_arena_fail(in->arena, "line %d: a string does not end", in->line);
  return p + 1;
}

const char *nf_advance(nf_lexer *in) {
  const char *passed = in->text;
  skip_space(in);
  const char *p = in->rest;
  in->kind = !*p                             ? NF_END
             : *p == '"'                     ? NF_STRING
             : isdigit((unsigned char)*p)    ? NF_LITERAL
             : *p == '.' && is_in_name(p[1]) ? NF_DIRECTIVE
             : is_in_name(p[*p == '%'])      ? NF_WORD
                                             : NF_MARK;
  in->rest = in->kind == NF_END       ? p
             : in->kind == NF_STRING  ? end_of_string(in, p)
             : in->kind == NF_LITERAL ? end_of_literal(p)
             : in->kind == NF_MARK    ? p + 1 + (p[0] == p[1] && strchr("<>", *p))
                                      : end_of_name(p, in->kind == NF_WORD);
  const size_t quotes = in->kind == NF_STRING, length = (size_t)(in->rest - p) - 2 * quotes;
  in->text = memcpy(nf_arena_take(in->arena, length + 1), p + quotes, length);
  return passed;
}

nf_lexer nf_lexer_open(nf_arena *arena, const char *text) {
  nf_lexer in = {arena, text, 1};
  nf_advance(&in);
  return in;
}

bool nf_sees(const nf_lexer *in, const char *text) {
  return in->kind != NF_STRING && strcmp(in->text, text) == 0;
}

bool nf_accept(nf_lexer *in, const char *text) {
  return nf_sees(in, text) && (nf_advance(in), true);
}

void nf_expect(nf_lexer *in, const char *text) {
  if (!nf_accept(in, text))
    nf_unexpected(in, nf_arena_print(in->arena, "\"%s\"", text));
}

const char *nf_expect_kind(nf_lexer *in, nf_token_kind kind, const char *wanted) {
  if (in->kind != kind)
    nf_unexpected(in, wanted);
  return nf_advance(in);
}

static nf_operand parse_literal(nf_lexer *in) {
  if (nf_accept(in, "WARP_SZ"))
    return (nf_operand){NF_NUMBER, .number = 32};
  if (in->kind != NF_LITERAL)
    nf_unexpected(in, "a number");
  const char *text = in->text;
  const int mark = text[0] == '0' ? tolower((unsigned char)text[1]) : 0;
  nf_operand n = {NF_NUMBER, .float_bits = mark == 'f' ? 32 : mark == 'd' ? 64 : 0};
  char *end;
  if (n.float_bits || mark == 'b') {
    n.number = strtoull(text + 2, &end, n.float_bits ? 16 : 2);
  } else if (mark != 'x' && strpbrk(text, ".eE")) {
    const double x = strtod(text, &end);
    memcpy(&n.number, &x, sizeof x);
    n.float_bits = 64;
  } else {
    n.number = strtoull(text, &end, 0);
  }
  if (end[*end == 'U'])
    nf_unexpected(in, "a number");
  nf_advance(in);
  return n;
}

static nf_operand parse_unary(nf_lexer *in) {
  if (in->kind != NF_MARK || !strchr("+-~!(", in->text[0]))
    return parse_literal(in);
  const char mark = nf_advance(in)[0];
  nf_descend(in);
  nf_operand n = mark == '(' ? nf_parse_constant(in) : parse_unary(in);
  in->depth--;
  if (mark == '(')
    nf_expect(in, ")");
  else if (mark == '-')
    n.number = n.float_bits ? n.number ^ 1ULL << (n.float_bits - 1) : -n.number;
  else if (mark != '+')
    n.number = mark == '~' ? ~n.number : !n.number;
  return n;
}

// The higher, the tighter; 0 if the next token is no operator.
static int precedence(const nf_lexer *in) {
  static const char *const operators[] = {"|", "^", "&", "<<", ">>", "+", "-", "*", "/"};
  static const int levels[] = {1, 2, 3, 4, 4, 5, 5, 6, 6};
  for (size_t i = 0; in->kind == NF_MARK && i < sizeof levels / sizeof *levels; i++)
    if (nf_sees(in, operators[i]))
      return levels[i];
  return 0;
}

static nf_operand parse_above(nf_lexer *in, int least) {
  nf_operand left = parse_unary(in);
  for (int level; (level = precedence(in)) > least;) {
    const char op = nf_advance(in)[0];
    const nf_operand right = parse_above(in, level);
    const uint64_t a = left.number, b = right.number;
    if (left.float_bits || right.float_bits || (op == '/' && (int64_t)b <= 0))
      nf_arena_fail(in->arena, "line %d: a constant that cannot be worked out", in->line);
    left.number = op == '|'   ? a | b
                  : op == '^' ? a ^ b
                  : op == '&' ? a & b
                  : op == '<' ? a << b % 64
                  : op == '>' ? (uint64_t)((int64_t)a >> b % 64)
                  : op == '+' ? a + b
                  : op == '-' ? a - b
                  : op == '*' ? a * b
                              : (uint64_t)((int64_t)a / (int64_t)b);
  }
  return left;
}

nf_operand nf_parse_constant(nf_lexer *in) { return parse_above(in, 0); }

uint64_t nf_parse_count(nf_lexer *in, uint64_t most) {
  const nf_operand n = parse_literal(in);
  if (n.float_bits || n.number > most)
    nf_arena_fail(in->arena, "line %d: expected a whole number up to %llu", in->line,
                  (unsigned long long)most);
  return n.number;
}

uint64_t nf_bits_as(const nf_operand *n, const nf_type *type) {
  union {
    uint64_t bits;
    double wide;
    float narrow;
  } from = {n->number}, to = {0};
  if (!n->float_bits || n->float_bits == type->bits || type->bits < 32)
    return n->number;
  if (type->bits == 32)
    to.narrow = (float)from.wide;
  else
    to.wide = from.narrow;
  return to.bits;
}
