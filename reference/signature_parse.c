// Reads a signature's text, by recursive descent. After the first error, each step does nothing.
#include "reference/signature.h"
#include "reference/sizes.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { MOST_NESTING = 16 };

typedef struct {
  nf_signature *s;
  const char *at;
  nf_signature_error *error;
  bool has_failed;
  int nesting;
  bool is_whole, is_in_dims, is_in_input; // of the formula that is being read
  const char *first_uses[NF_MOST_PARAMS];
  bool is_in_input_dims[NF_MOST_PARAMS];
} parser;

__attribute__((format(printf, 3, 4))) static void fail(parser *p, const char *at,
                                                       const char *format, ...) {
  if (p->has_failed)
    return;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(p->error->text, sizeof p->error->text, format, arguments);
  va_end(arguments);
  p->error->at = (int)(at - p->s->text);
  p->has_failed = true;
}

static bool is_in_name(char c) { return isalnum((unsigned char)c) || c == '_'; }

static void advance(parser *p, size_t length) { p->at += length + (p->at[length] == ' '); }

static bool is_at(const parser *p, const char *word) {
  const size_t length = strlen(word);
  return !p->has_failed && strncasecmp(p->at, word, length) == 0 &&
         !(is_in_name(word[length - 1]) && is_in_name(p->at[length]));
}

static bool take(parser *p, const char *word) {
  const bool is = is_at(p, word);
  if (is)
    advance(p, strlen(word));
  return is;
}

static void require(parser *p, const char *word, const char *what) {
  if (!take(p, word))
    fail(p, p->at, "expected %s", what);
}

static void read_name(parser *p, char name[NF_NAME_BYTES], const char *what) {
  size_t length = 0;
  while (is_in_name(p->at[length]) && !isdigit((unsigned char)*p->at))
    length++;
  if (!length)
    fail(p, p->at, "expected %s", what);
  else if (length >= NF_NAME_BYTES)
    fail(p, p->at, "a name has at most %d characters", NF_NAME_BYTES - 1);
  snprintf(name, NF_NAME_BYTES, "%.*s", (int)nf_min((int64_t)length, NF_NAME_BYTES - 1), p->at);
  if (!p->has_failed)
    advance(p, length);
}

static int tensor_named(const nf_signature *s, const char *name) {
  int i = s->tensor_count - 1;
  while (i >= 0 && strcmp(s->tensors[i].name, name) != 0)
    i--;
  return i;
}

static void check_name(parser *p, const char *name, const char *at) {
  static const char *const taken[] = {"T", "stream", "scratch", "scratch_bytes", "inf", "nan"};
  for (int i = 0; i < NF_COUNT(taken); i++)
    if (strcmp(name, taken[i]) == 0)
      fail(p, at, "`%s` already has a meaning in a call; choose another name", name);
  if (tensor_named(p->s, name) >= 0)
    fail(p, at, "`%s` already names a tensor", name);
}

// A name that is new is a size, unless it is declared as a scalar later.
static int param_for(parser *p, const char *name, const char *at) {
  nf_signature *s = p->s;
  if (nf_param_named(s, name) >= 0)
    return nf_param_named(s, name);
  check_name(p, name, at);
  if (s->param_count == NF_MOST_PARAMS)
    fail(p, at, "a signature has at most %d sizes and scalars", NF_MOST_PARAMS);
  if (p->has_failed)
    return 0;
  memcpy(s->params[s->param_count].name, name, NF_NAME_BYTES);
  s->params[s->param_count].type = NF_I64;
  p->first_uses[s->param_count] = at;
  return s->param_count++;
}

static nf_formula add_term(parser *p, nf_term term) {
  if (p->s->term_count == NF_MOST_TERMS)
    fail(p, p->at, "a signature has at most %d numbers, sizes and operators", NF_MOST_TERMS - 1);
  if (p->has_failed)
    return 0;
  p->s->terms[p->s->term_count] = term;
  return (nf_formula)p->s->term_count++;
}

static nf_formula read_number(parser *p) {
  char digits[64], *end;
  const char *start = p->at, *dots = strstr(start, "..");
  snprintf(digits, sizeof digits, "%.*s", dots ? (int)(dots - start) : NF_SIGNATURE_BYTES, start);
  const double number = strtod(digits, &end);
  if (end == digits || is_in_name(*end))
    fail(p, start, "this is not a number; write a product as `2 * d`");
  else if (p->is_whole && (number != floor(number) || isinf(number)))
    fail(p, start, "expected a whole number");
  else
    advance(p, (size_t)(end - digits));
  return add_term(p, (nf_term){number, '#'});
}

static nf_formula read_sum(parser *p);

static nf_formula read_operand(parser *p) {
  const char *start = p->at;
  if (is_at(p, "(") || (is_at(p, "-") && !is_at(p, "->")) || is_at(p, "+")) {
    advance(p, 1);
    if (++p->nesting > MOST_NESTING)
      fail(p, start, "arithmetic nests at most %d deep", MOST_NESTING);
    const nf_formula inner = p->has_failed ? 0 : *start == '(' ? read_sum(p) : read_operand(p);
    p->nesting--;
    if (*start == '(')
      require(p, ")", "`)`");
    return *start == '-' ? add_term(p, (nf_term){0, '-', 0, inner}) : inner;
  }
  if (isdigit((unsigned char)*start) || (*start == '.' && start[1] != '.') || is_at(p, "inf") ||
      is_at(p, "nan"))
    return read_number(p);
  if (take(p, "true") || take(p, "false"))
    return add_term(p, (nf_term){tolower((unsigned char)*start) == 't', '#'});
  char name[NF_NAME_BYTES] = "";
  read_name(p, name, "a number or a size");
  const int param = param_for(p, name, start);
  p->s->params[param].is_dim |= p->is_in_dims;
  p->is_in_input_dims[param] |= p->is_in_dims && p->is_in_input;
  return add_term(p, (nf_term){0, 'p', (nf_formula)param});
}

static nf_formula read_product(parser *p) {
  nf_formula left = read_operand(p);
  while (is_at(p, "*") || is_at(p, "/")) {
    const char kind = (char)(*p->at == '*' ? '*' : p->is_whole ? 'd' : '/');
    advance(p, 1 + is_at(p, "//"));
    const nf_formula right = read_operand(p);
    const nf_term *divided = &p->s->terms[left];
    if (kind == 'd' && p->is_in_dims && divided->kind == 'p')
      p->s->params[divided->left].unit = right;
    left = add_term(p, (nf_term){0, kind, left, right});
  }
  return left;
}

static nf_formula read_sum(parser *p) {
  nf_formula left = read_product(p);
  while (is_at(p, "+") || (is_at(p, "-") && !is_at(p, "->"))) {
    const char kind = *p->at;
    advance(p, 1);
    const nf_formula right = read_product(p);
    left = add_term(p, (nf_term){0, kind, left, right});
  }
  return left;
}

static void read_type(parser *p, nf_declaration *d) {
  static const char *const general[] = {"T", "I", "V"};
  d->is_bool = take(p, "bool");
  d->type = NF_U8;
  for (int i = 0; !d->is_bool && i <= NF_TYPE_V; i++) {
    if (i >= NF_TYPE_T ? take(p, general[i - NF_TYPE_T])
                       : take(p, nf_formats[i].name) || take(p, nf_formats[i].long_name)) {
      d->type = (uint8_t)i;
      return;
    }
  }
  if (!d->is_bool)
    fail(p, p->at, "expected a type: T, bool, or a dtype such as f32, bf16, f8e4m3, i32 or u8");
}

static void read_dims(parser *p, nf_declaration *d) {
  const char *start = p->at;
  p->is_whole = p->is_in_dims = true;
  require(p, "[", "`[`");
  while (!p->has_failed && !is_at(p, "]")) {
    if (d->rank == NF_MAX_RANK) {
      fail(p, p->at, "a tensor has at most %d dims", NF_MAX_RANK);
      break;
    }
    const char *dim = p->at;
    const nf_term *t = &p->s->terms[d->dims[d->rank++] = read_sum(p)];
    if (t->kind == '#' && t->number < 1)
      fail(p, dim, "a dim is at least 1");
    if (!take(p, ","))
      break;
  }
  d->dims_at = (uint16_t)(start - p->s->text);
  d->dims_length = (uint16_t)(p->at + 1 - start);
  require(p, "]", "`,` or `]`");
  p->is_in_dims = false;
}

static void add_single(parser *p, nf_domain *d, nf_formula single) {
  if (d->single_count == NF_MOST_SINGLES)
    fail(p, p->at, "an input has at most %d single values", NF_MOST_SINGLES);
  else
    d->singles[d->single_count++] = single;
}

static bool is_constant(const parser *p, nf_formula formula) {
  for (int i = 0; i < p->s->param_count; i++)
    if (nf_formula_uses(p->s, formula, i))
      return false;
  return true;
}

static void read_range_or_single(parser *p, nf_domain *d) {
  const char *start = p->at;
  const nf_formula first = read_sum(p);
  if (!take(p, "..")) {
    add_single(p, d, first);
    return;
  }
  if (d->kind != NF_LISTED)
    fail(p, start, "an input has one range, and single values beside it");
  d->kind = NF_IN_RANGE;
  d->low = first;
  d->high = read_sum(p);
  const nf_binding none = {p->s};
  if (is_constant(p, d->low) && is_constant(p, d->high) &&
      !(nf_evaluate(&none, d->low) <= nf_evaluate(&none, d->high)))
    fail(p, start, "this range is empty");
}

// False if the next word names no kind of domain.
static bool read_kind(parser *p, nf_domain *d, bool is_tensor) {
  const char *start = p->at;
  const bool had_one = d->kind != NF_ANY_VALUE;
  if (take(p, "=") || take(p, "in")) {
    d->kind = NF_LISTED;
    read_range_or_single(p, d);
  } else if (take(p, "offsets")) {
    require(p, "to", "`to`, as in `offsets to n`");
    d->kind = NF_OFFSETS;
    d->high = read_sum(p);
  } else if (take(p, "probabilities")) {
    d->kind = NF_SHARES_OF_ONE;
  } else if (take(p, "log-probabilities") || take(p, "log_probabilities")) {
    d->kind = NF_LOG_SHARES;
  } else {
    return false;
  }
  if (had_one)
    fail(p, start, "it already says which values this input has");
  if (d->kind >= NF_SHARES_OF_ONE && (!is_tensor || p->is_whole != (d->kind == NF_OFFSETS)))
    fail(p, start, "this is for a tensor of %s", d->kind == NF_OFFSETS ? "integers" : "floats");
  while (take(p, "|"))
    read_range_or_single(p, d);
  return true;
}

static void read_domain(parser *p, nf_declaration *d, bool is_tensor) {
  nf_domain *domain = &d->domain;
  p->is_whole = d->type == NF_TYPE_I || (d->type < NF_TYPE_T && nf_formats[d->type].is_integer);
  for (;;) {
    if (take(p, "finite"))
      domain->is_finite = true;
    else if (is_tensor && take(p, "distinct"))
      domain->is_distinct = true;
    else if (is_tensor && take(p, "strided"))
      d->is_strided = true;
    else if (!read_kind(p, domain, is_tensor))
      break;
  }
  if (d->is_bool && domain->kind == NF_ANY_VALUE) {
    domain->kind = NF_IN_RANGE;
    domain->high = add_term(p, (nf_term){1, '#'});
  }
}

static void add_tensor(parser *p, const nf_declaration *d, const char *at) {
  check_name(p, d->name, at);
  if (nf_param_named(p->s, d->name) >= 0)
    fail(p, at, "`%s` already names a size or a scalar", d->name);
  if (!p->has_failed)
    p->s->tensors[p->s->tensor_count++] = *d;
}

static void read_input(parser *p) {
  nf_signature *s = p->s;
  const char *start = p->at;
  nf_declaration d = {0};
  read_name(p, d.name, "an input, such as `x: T[rows, n]`");
  require(p, ":", "`:` and a type, as in `x: T[rows, n]` or `eps: f32 = 1e-5`");
  read_type(p, &d);
  const bool is_tensor = is_at(p, "[");
  if (is_tensor)
    read_dims(p, &d);
  read_domain(p, &d, is_tensor);
  if (is_tensor && s->input_count == NF_MOST_INPUT_TENSORS)
    fail(p, start, "a signature has at most %d input tensors", NF_MOST_INPUT_TENSORS);
  if (is_tensor)
    add_tensor(p, &d, start);
  const int param = is_tensor ? 0 : param_for(p, d.name, start);
  if (!is_tensor && s->params[param].is_scalar)
    fail(p, start, "`%s` already names a scalar", d.name);
  if (p->has_failed)
    return;
  s->arguments[s->argument_count++] =
      (uint8_t)(is_tensor ? s->input_count++ : NF_MOST_TENSORS + param);
  if (!is_tensor) {
    d.is_scalar = true;
    d.is_dim = s->params[param].is_dim;
    d.unit = s->params[param].unit;
    s->params[param] = d;
  }
}

static void read_output(parser *p) {
  nf_signature *s = p->s;
  const char *start = p->at;
  nf_declaration d = {0};
  read_name(p, d.name, "an output, such as `y: T[rows, n]`");
  if (s->output_count == NF_MOST_OUTPUTS)
    fail(p, start, "a signature has at most %d outputs", NF_MOST_OUTPUTS);
  const int named = tensor_named(s, d.name);
  if (named >= 0 && nf_is_output(s, named))
    fail(p, start, "`%s` is already an output", d.name);
  if (named >= 0 && is_at(p, ":"))
    fail(p, start, "`%s` is an input; if it is written in place, give its name alone", d.name);
  if (named < 0) {
    require(p, ":", "`:` and a type, since no input tensor has this name");
    read_type(p, &d);
    if (is_at(p, "["))
      read_dims(p, &d);
    add_tensor(p, &d, start);
  }
  if (!p->has_failed)
    s->outputs[s->output_count++] = (uint8_t)tensor_named(s, d.name);
}

static void read_example(parser *p) {
  require(p, "example", "`example`, as in `; example rows = 8, n = 4096`");
  p->is_whole = true;
  do {
    char name[NF_NAME_BYTES] = "";
    const char *start = p->at;
    read_name(p, name, "a size");
    const int param = nf_param_named(p->s, name);
    require(p, "=", "`=`");
    const double size = p->has_failed ? 0 : p->s->terms[read_number(p)].number;
    if (param < 0 || !p->s->params[param].is_dim || size < 1 || size > 0x1p40)
      fail(p, start, "expected one of the sizes above, and a number from 1 to 2^40");
    else
      p->s->params[param].example = (int64_t)size;
  } while (take(p, ","));
}

static void check_params(parser *p) {
  for (int i = 0; i < p->s->param_count; i++) {
    const nf_declaration *d = &p->s->params[i];
    if (!d->is_scalar && !p->is_in_input_dims[i])
      fail(p, p->first_uses[i],
           "nothing determines `%s`, as it is in no input's shape; add a scalar such as "
           "`%s: i64 in 1..64`",
           d->name, d->name);
    if (d->is_dim && d->type != NF_TYPE_I &&
        (d->type >= NF_TYPE_T || !nf_formats[d->type].is_integer))
      fail(p, p->first_uses[i], "`%s` is in a shape, so it must be an integer", d->name);
  }
}

// Copies the text with single spaces, and without comments. False if it does not fit.
static bool copy_text(const char *text, char to[NF_SIGNATURE_BYTES]) {
  int length = 0;
  for (bool follows_space = false; *text && length + 3 < NF_SIGNATURE_BYTES;) {
    const size_t blank = *text == '#' ? strcspn(text, "\r\n") : strspn(text, " \t\r\n");
    if (!blank && follows_space && length)
      to[length++] = ' ';
    if (!blank)
      to[length++] = *text;
    follows_space = blank;
    text += blank ? blank : 1;
  }
  return !*text;
}

bool nf_signature_parse(const char *text, nf_signature *s, nf_signature_error *error) {
  memset(s, 0, sizeof *s);
  s->term_count = 1;
  parser p = {s, s->text, error, .is_in_input = true};
  if (!copy_text(text, s->text))
    fail(&p, s->text, "a signature has at most %d characters", NF_SIGNATURE_BYTES - 4);
  do
    read_input(&p);
  while (take(&p, ",") && !is_at(&p, "->"));
  require(&p, "->", "`,` and an input, or `->` and the outputs");
  p.is_in_input = false;
  do
    read_output(&p);
  while (take(&p, ",") && *p.at && !is_at(&p, ";"));
  if (take(&p, ";"))
    read_example(&p);
  if (*p.at)
    fail(&p, p.at, "expected `,` and an output, or the end");
  check_params(&p);
  s->id = 2166136261U; // FNV-1a
  for (const char *c = s->text; *c; c++)
    s->id = (s->id ^ (uint8_t)*c) * 16777619U;
  s->id = p.has_failed ? 0 : s->id | 1;
  return !p.has_failed;
}
