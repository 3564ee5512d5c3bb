#include "harness/runner/symbolic/meaning.h"

#include "reference/sizes.h"

#include <stdio.h>

// A modifier's bit is its place here. Words that are not listed anywhere rule a meaning out.
static const char modifier_words[] =
    " ftz NaN hi wide lo satfinite rn shiftamt l r clamp wrap finite infinite number notanumber ";
enum { FTZ = 1, KEEPS_NAN = 2, HIGH = 4, WIDE = 8, SATFINITE = 32, AS_SHIFT = 128, LEFT = 256 };
enum { CLAMP = 1 << 10, FINITE = 1 << 12, INFINITE = 1 << 13, NUMBER = 1 << 14 };
static const char idle_words[] =
    " global shared shared::cta relaxed acquire release acq_rel cta gpu "
    "sys cluster sync L2::cache_hint ";

// A test's number here has a bit for each outcome: less, equal, greater and unordered.
static const char test_words[] = " - lt eq le gt ne ge num nan ltu equ leu gtu neu geu ";
static const char unsigned_test_words[] = " - lo - ls hi - hs ";
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

static bool is(const nf_meaning *m, const char *name) { return strcmp(m->name, name) == 0; }
static bool is_signed(const nf_meaning *m) { return m->from.kind == 's'; }
static nf_expr fit(nf_exprs *g, const nf_meaning *m, nf_expr x) {
  return nf_resize(g, x, m->from.bits, false);
}
static nf_expr float_of(nf_exprs *g, const nf_meaning *m, nf_expr x) {
  return m->modifiers & FTZ ? nf_flushed(g, m->from.dtype, fit(g, m, x)) : fit(g, m, x);
}
static bool has_value(nf_exprs *g, nf_expr x, uint64_t *value) {
  *value = g->nodes[x].value;
  return nf_is_constant(g, x);
}

static nf_expr move(nf_exprs *g, const nf_meaning *m, const nf_expr in[4]) {
  return fit(g, m, in[is(m, "exch")]);
}

static nf_expr select_by(nf_exprs *g, const nf_meaning *m, const nf_expr in[4]) {
  return nf_select(g, nf_not(g, nf_equals(g, in[2], 0)), fit(g, m, in[0]), fit(g, m, in[1]));
}

static nf_expr bitwise(nf_exprs *g, const nf_meaning *m, const nf_expr in[4]) {
  const nf_expr a = fit(g, m, in[0]);
  return is(m, "not") ? nf_not(g, a)
                      : nf_apply(g,
                                 is(m, "and")  ? NF_X_AND
                                 : is(m, "or") ? NF_X_OR
                                               : NF_X_XOR,
                                 0, a, fit(g, m, in[1]));
}

static nf_expr look_up(nf_exprs *g, const nf_meaning *m, const nf_expr in[4]) {
  uint64_t table;
  nf_expr result = nf_literal(g, 32, 0);
  if (!has_value(g, in[3], &table))
    return 0;
  for (int row = 0; row < 8; row++) {
    nf_expr all = nf_literal(g, 32, -(table >> row & 1));
    for (int i = 0; i < 3; i++)
      all = nf_and(g, all, row & 4 >> i ? fit(g, m, in[i]) : nf_not(g, fit(g, m, in[i])));
    result = nf_or(g, result, all);
  }
  return result;
}

static nf_expr shift(nf_exprs *g, const nf_meaning *m, const nf_expr in[4]) {
  const nf_expr by = nf_resize(g, in[1], 32, false);
  if (m->from.bits > 16)
    return nf_apply(g, is(m, "shl") ? NF_X_SHL : NF_X_SHR, is_signed(m), fit(g, m, in[0]),
                    nf_resize(g, by, m->from.bits, false));
  const nf_expr wide = nf_resize(g, fit(g, m, in[0]), 32, is_signed(m));
  return fit(g, m, nf_apply(g, is(m, "shl") ? NF_X_SHL : NF_X_SHR, is_signed(m), wide, by));
}

static nf_expr funnel(nf_exprs *g, const nf_meaning *m, const nf_expr in[4]) {
  uint64_t by;
  if (!has_value(g, fit(g, m, in[2]), &by))
    return 0;
  by = m->modifiers & CLAMP ? (by > 32 ? 32 : by) : by % 32;
  return nf_extract(g, nf_concat(g, fit(g, m, in[1]), fit(g, m, in[0])),
                    (int)(m->modifiers & LEFT ? 32 - by : by), 32);
}

static nf_expr permute(nf_exprs *g, const nf_meaning *m, const nf_expr in[4]) {
  uint64_t selectors;
  nf_expr result = 0;
  for (int i = 0; i < 4 && has_value(g, in[2], &selectors); i++) {
    const int selector = (int)(selectors >> 4 * i & 15);
    nf_expr byte = nf_extract(g, fit(g, m, in[selector >> 2 & 1]), 8 * (selector & 3), 8);
    byte = selector & 8 ? nf_resize(g, nf_sign_of(g, byte), 8, true) : byte;
    result = result ? nf_concat(g, byte, result) : byte;
  }
  return result;
}

// bfe and bfi, of a field that lies within its word.
static nf_expr field(nf_exprs *g, const nf_meaning *m, const nf_expr in[4]) {
  const bool inserts = is(m, "bfi");
  uint64_t from, width;
  if (!has_value(g, in[1 + inserts], &from) || !has_value(g, in[2 + inserts], &width) || !width ||
      from > 63 || width > 64 || from + width > (uint64_t)m->from.bits)
    return 0;
  const nf_expr part = nf_extract(g, in[0], inserts ? 0 : (int)from, (int)width);
  const nf_expr whole = nf_resize(g, part, m->from.bits, is_signed(m));
  return inserts ? nf_or(g, nf_with(g, NF_X_AND, fit(g, m, in[1]), ~(nf_ones((int)width) << from)),
                         nf_with(g, NF_X_SHL, whole, from))
                 : whole;
}

static nf_expr count_bits(nf_exprs *g, const nf_meaning *m, const nf_expr in[4]) {
  const int width = m->from.bits;
  const bool from_top = is(m, "clz") || m->modifiers & AS_SHIFT;
  nf_expr x = fit(g, m, in[0]);
  x = is_signed(m) ? nf_select(g, nf_sign_of(g, x), nf_not(g, x), x) : x;
  nf_expr result = is(m, "brev") ? 0
                                 : nf_literal(g, 32,
                                              is(m, "popc")  ? 0
                                              : is(m, "clz") ? (uint64_t)width
                                                             : ~0U);
  for (int i = 0; i < width; i++) {
    const nf_expr bit = nf_extract(g, x, i, 1);
    result = is(m, "brev") ? (result ? nf_concat(g, result, bit) : bit)
             : is(m, "popc")
                 ? nf_apply(g, NF_X_ADD, 0, result, nf_resize(g, bit, 32, false))
                 : nf_select(g, bit, nf_literal(g, 32, (uint64_t)(from_top ? width - 1 - i : i)),
                             result);
  }
  return result;
}

static nf_expr product(nf_exprs *g, const nf_meaning *m, const nf_expr in[4]) {
  const int width = m->from.bits << (m->modifiers & WIDE ? 1 : 0);
  const nf_expr a = nf_resize(g, fit(g, m, in[0]), width, is_signed(m)),
                b = nf_resize(g, fit(g, m, in[1]), width, is_signed(m)),
                result = m->modifiers & HIGH ? nf_apply(g, NF_X_MUL_HIGH, is_signed(m), a, b)
                                             : nf_apply(g, NF_X_MUL, 0, a, b);
  return is(m, "mad") ? nf_apply(g, NF_X_ADD, 0, result, nf_resize(g, in[2], width, false))
                      : result;
}

static nf_expr integer(nf_exprs *g, const nf_meaning *m, const nf_expr in[4]) {
  const nf_expr a = fit(g, m, in[0]), zero = nf_like(g, a, 0);
  if (is(m, "neg") || is(m, "abs"))
    return nf_select(g, is(m, "neg") ? NF_TRUE : nf_less(g, true, a, zero),
                     nf_apply(g, NF_X_SUB, 0, zero, a), a);
  const nf_expr b = fit(g, m, in[1]);
  if (is(m, "min") || is(m, "max")) {
    const nf_expr older = a < b ? a : b, newer = a < b ? b : a;
    return nf_select(g, nf_less(g, is_signed(m), older, newer), is(m, "min") ? older : newer,
                     is(m, "min") ? newer : older);
  }
  if (is(m, "cas"))
    return nf_select(g, nf_equal(g, a, b), fit(g, m, in[2]), a);
  if (is(m, "inc"))
    return nf_select(g, nf_less(g, false, a, b), nf_with(g, NF_X_ADD, a, 1), zero);
  if (is(m, "dec"))
    return nf_select(g, nf_or(g, nf_equal(g, a, zero), nf_less(g, false, b, a)), b,
                     nf_with(g, NF_X_SUB, a, 1));
  return is(m, "add") || is(m, "sub")
             ? nf_apply(g, is(m, "add") ? NF_X_ADD : NF_X_SUB, 0, a, b)
             : nf_apply(g, is(m, "div") ? NF_X_DIV : NF_X_REM, is_signed(m), a, b);
}

static nf_expr outcome(nf_exprs *g, const nf_meaning *m, int test, nf_expr a, nf_expr b) {
  const bool is_float = m->from.kind == 'f';
  const int type = is_float ? (int)m->from.dtype : is_signed(m), all = is_float ? 15 : 7;
  if (is_float ? test & UNORDERED : nf_bit_count((nf_mask)(test & all)) > 1)
    return test == UNORDERED
               ? nf_or(g, nf_is_nan_as(g, m->from.dtype, a), nf_is_nan_as(g, m->from.dtype, b))
               : nf_not(g, outcome(g, m, ~test & all, a, b));
  uint64_t bound;
  const bool is_for_any_number = is_float && test & EQUAL && test != EQUAL &&
                                 has_value(g, b, &bound) &&
                                 bound == nf_extreme(&nf_formats[type], test & LESS);
  if (test == (LESS | EQUAL | GREATER) || is_for_any_number)
    return nf_not(g, outcome(g, m, UNORDERED, a, b));
  const nf_expr_op less = is_float ? NF_X_FLOAT_LESS : NF_X_LESS;
  nf_expr result = test & LESS ? nf_compare(g, less, type, a, b) : NF_FALSE;
  result = test & GREATER ? nf_or(g, result, nf_compare(g, less, type, b, a)) : result;
  return test & EQUAL
             ? nf_or(g, result,
                     is_float ? nf_compare(g, NF_X_FLOAT_EQUAL, type, a, b) : nf_equal(g, a, b))
             : result;
}

static nf_expr compare(nf_exprs *g, const nf_meaning *m, const nf_expr in[4]) {
  const nf_expr result = outcome(g, m, m->test, float_of(g, m, in[0]), float_of(g, m, in[1]));
  if (is(m, "setp"))
    return result;
  nf_bits yes = ~0ULL;
  if (m->to.kind == 'f')
    nf_from_double(&nf_formats[m->to.dtype], 1, &yes);
  const int width = m->to.bits * m->to.lanes / m->from.lanes;
  return nf_select(g, result, nf_literal(g, width, yes), nf_literal(g, width, 0));
}

static nf_expr classify(nf_exprs *g, const nf_meaning *m, const nf_expr in[4]) {
  const nf_expr x = fit(g, m, in[0]), is_nan = nf_is_nan_as(g, m->from.dtype, x),
                is_inf = nf_equals(g, nf_magnitude_of(g, x), nf_formats[m->from.dtype].top);
  return m->modifiers & FINITE     ? nf_not(g, nf_or(g, is_nan, is_inf))
         : m->modifiers & INFINITE ? is_inf
         : m->modifiers & NUMBER   ? nf_not(g, is_nan)
                                   : is_nan;
}

static nf_expr float_extreme(nf_exprs *g, const nf_meaning *m, const nf_expr in[4]) {
  const uint64_t how =
      (is(m, "max") ? NF_IS_MAX : 0) | (m->modifiers & KEEPS_NAN ? NF_KEEPS_NAN : 0);
  return nf_make(g, (nf_expr_node){NF_X_EXTREME, (uint8_t)m->from.bits, (uint8_t)m->from.dtype,
                                   .in = {float_of(g, m, in[0]), float_of(g, m, in[1])}, how});
}

// The result of an op that only sets the sign of `x`. A NaN in a double keeps its own.
static nf_expr with_sign(nf_exprs *g, const nf_meaning *m, nf_expr x, nf_expr result) {
  const nf_dtype type = m->from.dtype;
  result = type == NF_F64 ? nf_select(g, nf_is_nan_as(g, type, x), x, result) : result;
  return nf_convert(g, type, type, result);
}

static nf_expr float_sign(nf_exprs *g, const nf_meaning *m, const nf_expr in[4]) {
  const nf_expr x = float_of(g, m, in[0]);
  if (is(m, "copysign"))
    return nf_concat(g, nf_sign_of(g, x), nf_extract(g, in[1], 0, m->from.bits - 1));
  return with_sign(g, m, x,
                   is(m, "abs") ? nf_magnitude_of(g, x)
                                : nf_with(g, NF_X_XOR, x, nf_formats[m->from.dtype].sign));
}

// A product with 1 or -1, or a sum with a zero: these need no rounding.
static nf_expr exact_arithmetic(nf_exprs *g, const nf_meaning *m, const nf_expr in[4]) {
  const nf_format *f = &nf_formats[m->from.dtype];
  const int which = !nf_is_constant(g, fit(g, m, in[0]));
  const nf_expr x = float_of(g, m, in[!which]);
  uint64_t k;
  if (!has_value(g, fit(g, m, in[which]), &k))
    return 0;
  if (is(m, "mul"))
    return nf_to_double(f, nf_magnitude(f, k)) == 1
               ? with_sign(g, m, x, nf_with(g, NF_X_XOR, x, k & f->sign))
               : 0;
  const nf_expr term = nf_with(g, NF_X_XOR, x, is(m, "sub") && !which ? f->sign : 0);
  k ^= is(m, "sub") && which ? f->sign : 0;
  return nf_is_zero(f, k)
             ? with_sign(g, m, x, nf_select(g, nf_equals(g, term, f->sign), nf_like(g, x, k), term))
             : 0;
}

static nf_expr convert_float(nf_exprs *g, const nf_meaning *m, nf_expr x) {
  const nf_dtype from = m->from.dtype, to = m->to.dtype;
  const unsigned how = to | (m->modifiers & SATFINITE ? NF_SATURATES : 0);
  x = fit(g, m, x);
  if (m->modifiers & FTZ)
    return from == NF_F32 && m->to.bits >= 32
               ? nf_convert(g, from, how, nf_convert(g, from, from, nf_flushed(g, from, x)))
               : 0;
  if (from == NF_BF16 && to == NF_F32)
    return nf_concat(g, x, nf_literal(g, 16, 0));
  if (from == to && m->from.bits > 16)
    return x;
  if (m->from.bits == m->to.bits) // by way of a type that holds both
    return nf_convert(g, NF_F32, how, nf_convert(g, from, NF_F32, x));
  return nf_convert(g, from, how, x);
}

static nf_expr convert(nf_exprs *g, const nf_meaning *m, const nf_expr in[4]) {
  if (m->from.kind != 'f' && m->to.kind != 'f')
    return nf_resize(g, fit(g, m, in[0]), m->to.bits, is_signed(m));
  const nf_expr first = m->from.kind == m->to.kind ? convert_float(g, m, in[0]) : 0;
  return first && m->to.lanes > m->from.lanes ? nf_concat(g, first, convert_float(g, m, in[1]))
                                              : first;
}

static const struct {
  const char *names;
  int operands;
  nf_rule_of_meaning *for_integers, *for_floats;
} rules[] = {{" mov ", 1, move, move},
             {" exch ", 2, move},
             {" selp ", 3, select_by, select_by},
             {" not ", 1, bitwise},
             {" and or xor ", 2, bitwise},
             {" lop3 ", 4, look_up},
             {" shl shr ", 2, shift},
             {" shf ", 3, funnel},
             {" prmt ", 3, permute},
             {" bfe ", 3, field},
             {" bfi ", 4, field},
             {" popc clz bfind brev ", 1, count_bits},
             {" mul ", 2, product, exact_arithmetic},
             {" mad ", 3, product},
             {" add sub ", 2, integer, exact_arithmetic},
             {" div rem inc dec ", 2, integer},
             {" cas ", 3, integer},
             {" min max ", 2, integer, float_extreme},
             {" neg abs ", 1, integer, float_sign},
             {" copysign ", 2, NULL, float_sign},
             {" setp set ", 2, compare, compare},
             {" testp ", 1, NULL, classify},
             {" cvt ", 1, convert, convert}};

// The place of a word in a list that has a space before and after each; or -1.
static int place_in(const char *list, const char *word) {
  char spaced[32];
  snprintf(spaced, sizeof spaced, " %s ", word);
  const char *found = strstr(list, spaced);
  int place = found ? 0 : -1;
  for (; found && list < found; list++)
    place += *list == ' ';
  return place;
}

static int rule_named(const char *name) {
  int which = 0;
  while (which < NF_COUNT(rules) && place_in(rules[which].names, name) < 0)
    which++;
  return which;
}

static bool parse_type(const char *word, nf_operand_type *type) {
  char part[16];
  const size_t length = strcspn(word, "x");
  snprintf(part, sizeof part, "%.*s", (int)length, word);
  const int of_float = place_in(" f32 f64 f16 bf16 e4m3 e5m2 ", part),
            of_integer = place_in(" 8 16 32 64 128 ", part + (*part != '\0'));
  *type = (nf_operand_type){'p', 1, word[length] ? 2 : 1};
  if (of_float >= 0)
    *type = (nf_operand_type){'f', 8 * nf_formats[of_float].size, type->lanes, (nf_dtype)of_float};
  else if (of_integer >= 0 && strchr("bus", *part))
    *type = (nf_operand_type){*part, 8 << of_integer, type->lanes};
  return type->kind != 'p' || strcmp(word, "pred") == 0;
}

// False for a word that changes the result in some way that has no meaning here.
static bool parse_word(nf_meaning *m, const char *word) {
  nf_operand_type type;
  const bool compares = is(m, "setp") || is(m, "set");
  const int test = (int)nf_max(place_in(test_words, word), place_in(unsigned_test_words, word)),
            modifier = place_in(modifier_words, word), combine = place_in(" and or xor ", word);
  if (parse_type(word, &type)) {
    m->to = m->to.kind ? m->to : type;
    m->from = type;
  } else if (compares && test > 0) {
    m->test = test;
  } else if (compares && combine >= 0) {
    m->combine = NF_X_AND + combine;
  } else if ((is(m, "atom") || is(m, "redux")) && rule_named(word) < NF_COUNT(rules)) {
    snprintf(m->name, sizeof m->name, "%.11s", word);
  } else {
    m->modifiers |= modifier >= 0 ? 1U << modifier : 0;
    return modifier >= 0 || place_in(idle_words, word) >= 0;
  }
  return true;
}

nf_meaning nf_meaning_of(const char *opcode) {
  nf_meaning m = {0};
  bool is_known = true;
  snprintf(m.name, sizeof m.name, "%.*s", (int)strcspn(opcode, "."), opcode);
  const bool is_atomic = is(&m, "atom");
  for (const char *p = opcode; (p = strchr(p, '.')); p++) {
    char word[24];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(p + 1, "."), p + 1);
    is_known &= parse_word(&m, word);
  }
  const int which = rule_named(m.name);
  if (is_known && which < NF_COUNT(rules) && m.from.kind && m.from.bits <= 64 &&
      !(is_atomic && m.from.kind == 'f') && !(m.combine && is(&m, "set")))
    m.rule = m.from.kind == 'f' ? rules[which].for_floats : rules[which].for_integers;
  m.operands = m.rule ? rules[which].operands + (m.combine || m.to.lanes > m.from.lanes) : 0;
  return m;
}

bool nf_compute(nf_exprs *g, const nf_meaning *m, const nf_expr in[4], nf_expr results[2]) {
  nf_expr parts[2] = {0};
  bool ok = m->rule != NULL;
  for (int i = 0; i < m->operands; i++)
    ok &= in[i] != 0;
  for (int lane = 0; ok && lane < m->from.lanes; lane++) {
    nf_expr own[4] = {in[0], in[1], in[2], in[3]};
    for (int i = 0; lane && i < m->operands && i < 2; i++)
      own[i] = nf_extract(g, in[i], m->from.bits, m->from.bits);
    ok = (parts[lane] = m->rule(g, m, own)) != 0;
  }
  if (!ok)
    return false;
  const bool is_test = m->test && nf_width(g, parts[0]) == 1;
  results[0] = parts[1] && !is_test ? nf_concat(g, parts[1], parts[0]) : parts[0];
  results[1] = !is_test ? 0 : parts[1] ? parts[1] : nf_not(g, parts[0]);
  for (int i = 0; m->combine && i < 2; i++)
    results[i] = nf_apply(g, m->combine, 0, results[i], nf_not(g, nf_equals(g, in[2], 0)));
  return true;
}
