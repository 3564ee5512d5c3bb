#include "harness/case/notation.h"

#include "harness/base/text.h"
#include "harness/base/util.h"
#include "reference/values.h"
#include "reference/verdict.h"

#include <ctype.h>
#include <errno.h>
#include <fenv.h>
#include <inttypes.h>
#include <math.h>

// Text to double to a narrow type would round twice. Rounding to odd first makes that harmless.
static double parse_to_odd(const char *text) {
  fesetround(FE_DOWNWARD);
  double below = strtod(text, NULL);
  fesetround(FE_UPWARD);
  double above = strtod(text, NULL);
  fesetround(FE_TONEAREST);
  uint64_t bits;
  memcpy(&bits, &below, sizeof bits);
  return bits & 1 ? below : above;
}

// Only a double of up to 25 significant bits can lie halfway between two floats, or narrower ones.
static bool may_be_halfway(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return value != 0 && bits % (1U << 28) == 0;
}

static bool only_space(const char *text) { return !text[strspn(text, " \t")]; }

static bool parse_integer(const nf_format *f, const char *text, nf_bits *x, nf_error *error) {
  char *end = NULL;
  const bool is_negative = *text == '-';
  const char *digits = text + (is_negative || *text == '+');
  const nf_bits magnitude = strtoull(digits, &end, 10);
  const nf_bits most = f->is_unsigned ? (is_negative ? 0 : nf_all_bits(f)) : f->top + is_negative;
  end += *end == '.' ? 1 + strspn(end + 1, "0") : 0;
  *x = is_negative ? nf_negated(f, magnitude) : magnitude;
  return (isdigit((unsigned char)*digits) && only_space(end) && !errno && magnitude <= most) ||
         nf_bad_input(error, "%s cannot hold %s", f->name, text);
}

bool nf_number_parse(const nf_format *f, const char *text, nf_bits *x, nf_error *error) {
  char *end = NULL;
  errno = 0;
  text += strspn(text, " \t");
  if (strncasecmp(text, "bits:0x", 7) == 0 && isxdigit((unsigned char)text[7])) {
    *x = strtoull(text + 5, &end, 16);
    if (only_space(end))
      return (!errno && *x <= (f->sign | (f->sign - 1))) ||
             nf_bad_input(error, "%s has more bits than %s", text, f->name);
  }
  if (f->is_integer)
    return parse_integer(f, text, x, error);
  double value = strtod(text, &end);
  if (end == text || !only_space(end) || strchr(text, '('))
    return nf_bad_input(error, "\"%s\" is not a number, nan, inf or bits:0x...", text);
  bool overflow = errno == ERANGE && isinf(value);
  if (f->size < 8 && may_be_halfway(value))
    value = parse_to_odd(text);
  return (!overflow && nf_from_double(f, value, x)) ||
         nf_bad_input(error, "%s cannot hold %s", f->name, text);
}

bool nf_number_from_json(const nf_format *f, const json_t *value, nf_bits *x, nf_error *error) {
  if (json_is_string(value))
    return nf_number_parse(f, json_string_value(value), x, error);
  if (!json_is_integer(value))
    return nf_bad_input(error, "expected a number, nan, inf or \"bits:0x...\"");
  char text[32];
  snprintf(text, sizeof text, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
  return nf_number_parse(f, text, x, error);
}

static bool is_small_integer(double value) { return fabs(value) < 1e9 && value == floor(value); }

nf_number_text nf_number_print(const nf_format *f, nf_bits x) {
  nf_number_text out;
  double value = nf_to_double(f, x);
  if (f->is_integer) {
    snprintf(out.text, sizeof out.text, "%s%" PRIu64, nf_is_negative(f, x) ? "-" : "",
             nf_absolute_value(f, x));
  } else if (nf_is_nan(f, x) && nf_magnitude(f, x) != nf_nan(f)) {
    snprintf(out.text, sizeof out.text, "bits:0x%0*" PRIx64, 2 * f->size, x);
  } else if (!isfinite(value) || is_small_integer(value)) {
    snprintf(out.text, sizeof out.text, "%.0f", value);
  } else {
    nf_error ignored;
    nf_bits back = 0;
    for (int digits = 1; digits <= 17 && back != x; digits++) {
      snprintf(out.text, sizeof out.text, "%.*g", digits, value);
      if (!nf_number_parse(f, out.text, &back, &ignored))
        back = 0;
    }
  }
  return out;
}

json_t *nf_number_to_json(const nf_format *f, nf_bits x) {
  double value = nf_to_double(f, x);
  if (is_small_integer(value) && (x != f->sign || f->is_integer))
    return json_integer((json_int_t)value);
  return json_string(nf_number_print(f, x).text);
}

static const char *op_name(int member) { return nf_op_name((nf_op)member); }
static const char *dtype_name(int member) { return nf_formats[member].name; }

static bool parse_op(const char *text, int *member, nf_error *error) {
  const char *names[NF_MOST_OPS + 1] = {0};
  for (int i = 0; i < nf_op_count; i++)
    names[i] = op_name(i);
  return nf_choose(text, names, member, error);
}

static bool parse_dtype(const char *text, int *member, nf_error *error) {
  const char *names[NF_DTYPE_COUNT + 1] = {0};
  for (int i = 0; i < NF_DTYPE_COUNT; i++) {
    names[i] = dtype_name(i);
    if (strcasecmp(text, nf_formats[i].long_name) == 0)
      text = names[i];
  }
  return nf_choose(text, names, member, error);
}

static const char *kind_name(int member) { return nf_kinds[member].name; }

static bool parse_kind(const char *text, int *member, nf_error *error) {
  const char *names[NF_KIND_COUNT] = {0};
  for (int i = 1; i < NF_KIND_COUNT; i++)
    names[i - 1] = kind_name(i);
  const bool ok = nf_choose(text, names, member, error);
  *member += ok;
  return ok;
}

const nf_vocabulary nf_kind_words = {kind_name, parse_kind};
const nf_vocabulary nf_op_words = {op_name, parse_op};
const nf_vocabulary nf_dtype_words = {dtype_name, parse_dtype};

bool nf_set_parse(const nf_vocabulary *words, const char *text, nf_mask *set, nf_error *error) {
  char *copy = nf_strdup(text), *rest = NULL;
  bool ok = true;
  *set = 0;
  for (char *name = strtok_r(copy, ", ", &rest); ok && name; name = strtok_r(NULL, ", ", &rest)) {
    int member = 0;
    ok = words->parse(name, &member, error);
    *set |= nf_bit(member);
  }
  free(copy);
  return ok && (*set || nf_bad_input(error, "expected a name"));
}

bool nf_set_from_json(const nf_vocabulary *words, const json_t *value, nf_mask *set,
                      nf_error *error) {
  if (json_is_string(value))
    return nf_set_parse(words, json_string_value(value), set, error);
  if (!json_is_array(value))
    return nf_bad_input(error, "expected a list of names");
  *set = 0;
  for (size_t i = 0; i < json_array_size(value); i++) {
    nf_mask more;
    if (!nf_set_from_json(words, json_array_get(value, i), &more, error))
      return false;
    *set |= more;
  }
  return true;
}

json_t *nf_set_to_json(const nf_vocabulary *words, nf_mask set) {
  json_t *names = json_array();
  for (; set; set &= set - 1)
    json_array_append_new(names, json_string(words->name(nf_first_bit(set))));
  return names;
}

void nf_set_print(FILE *out, const nf_vocabulary *words, nf_mask set) {
  for (; set; set &= set - 1)
    fprintf(out, "%s%s", words->name(nf_first_bit(set)), set & (set - 1) ? "," : "");
}

char *nf_op_list(void) {
  nf_text text;
  nf_text_open(&text);
  for (nf_op op = 0; op < nf_op_count; op++)
    fprintf(text.out, "%s%s", !op ? "" : op + 1 < nf_op_count ? ", " : " or ", nf_op_name(op));
  return nf_text_close(&text);
}

// In the order of NF_TAKES_*.
const char *const nf_layout_names[] = {"any-axis", "axis-sets", "strided",
                                       "reversed", "broadcast", "unaligned",
                                       "empty",    "all-axes",  NULL};
static const char *layout_name(int member) { return nf_layout_names[member]; }
static bool parse_layout(const char *text, int *member, nf_error *error) {
  return nf_choose(text, nf_layout_names, member, error);
}
const nf_vocabulary nf_layout_words = {layout_name, parse_layout};

bool nf_signature_read(const char *text, nf_signature *signature, nf_error *error) {
  enum { MOST_BEFORE = 70, MOST_SHOWN = 100 };
  nf_signature_error why;
  if (nf_signature_parse(text, signature, &why))
    return true;
  const int cut = (int)nf_max(why.at - MOST_BEFORE, 0);
  return nf_bad_input(error, "%s\n  %s%.*s\n  %*s^", why.text, cut ? "..." : "", MOST_SHOWN,
                      signature->text + cut, why.at - cut + (cut ? 3 : 0), "");
}
