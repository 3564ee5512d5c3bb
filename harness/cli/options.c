#include "harness/cli/options.h"

#include "harness/case/contract_file.h"
#include "harness/case/notation.h"
#include "harness/target/placement.h"
#include "harness/target/statements.h"

#include <math.h>

// A positive number, times the factor of the unit after it.
static bool parse_amount(const char *text, const char *const *units, const double *factors,
                         double *amount) {
  char *end;
  *amount = strtod(text, &end);
  end += strspn(end, " ");
  for (int i = 0; end != text && units[i]; i++)
    if (strcasecmp(end, units[i]) == 0)
      return (*amount *= factors[i]) > 0 && isfinite(*amount);
  return false;
}

static bool parse_duration(const char *text, double *seconds, nf_error *error) {
  static const char *const units[] = {"", "ms", "s", "m", "min", "h", "d", NULL};
  static const double factors[] = {1, 1e-3, 1, 60, 60, 3600, 86400};
  return parse_amount(text, units, factors, seconds) ||
         nf_bad_input(error, "\"%s\" is not a duration such as 90s, 20m or 8h", text);
}

static bool parse_size(const char *text, int64_t *bytes, nf_error *error) {
  static const char *const units[] = {"",   "B",   "K", "KB", "KiB", "M",
                                      "MB", "MiB", "G", "GB", "GiB", NULL};
  static const double factors[] = {1,      1,      0x1p10, 0x1p10, 0x1p10, 0x1p20,
                                   0x1p20, 0x1p20, 0x1p30, 0x1p30, 0x1p30};
  double amount;
  if (!parse_amount(text, units, factors, &amount) || amount < 1 || amount > 0x1p38)
    return nf_bad_input(error, "\"%s\" is not a size from 1 to 256G, such as 64K", text);
  *bytes = (int64_t)amount;
  return true;
}

static bool parse_integer(const char *text, int64_t least, int64_t most, int64_t *n,
                          nf_error *error) {
  json_t *value = nf_json_string(text);
  bool ok = nf_json_as_integer(value, n) && *n >= least && *n <= most;
  json_decref(value);
  return ok || nf_bad_input(error, "\"%s\" is not an integer from %lld to %lld", text,
                            (long long)least, (long long)most);
}

static bool parse_shape(const char *text, nf_view *view, nf_error *error) {
  double count = 1;
  *view = (nf_view){0};
  for (char *p = (char *)text; view->rank < NF_MAX_RANK && strspn(p, "123456789"); p++) {
    count *= (double)(view->shape[view->rank++] = strtoll(p, &p, 10));
    if (!*p && count <= 0x1p35)
      return true;
    if (!*p || !strchr("x,", *p))
      break;
  }
  return nf_bad_input(
      error, "\"%s\" is not a shape such as 100x1000, of up to 8 dims and 2^35 elements", text);
}

static bool parse_share(const char *text, nf_share *share, nf_error *error) {
  char *slash, *end = NULL;
  const long which = strtol(text, &slash, 10),
             count = slash > text && *slash == '/' ? strtol(slash + 1, &end, 10) : 0;
  *share = (nf_share){(int)which, (int)count};
  return (which >= 0 && which < count && count <= 4096 && !*end) ||
         nf_bad_input(error, "\"%s\" is not I/N, with I from 0 to N - 1 and N up to 4096", text);
}

bool nf_axes_parse(const char *text, int rank, unsigned *axes, nf_error *error) {
  *axes = strcasecmp(text, "all") == 0 ? (1U << rank) - 1 : 0;
  for (char *p = (char *)text, *end; strcasecmp(text, "all") != 0; p = end + 1) {
    const long axis = strtol(p, &end, 10);
    if (end == p || (*end && *end != ',') || axis < -rank || axis >= rank)
      return nf_bad_input(error, "--axes: \"%s\" is not all, or axes of an array of rank %d", text,
                          rank);
    *axes |= 1U << (axis < 0 ? axis + rank : axis);
    if (!*end)
      break;
  }
  return true;
}

static bool add_to_set(const nf_vocabulary *words, const char *text, nf_mask *set,
                       nf_error *error) {
  nf_mask more = 0;
  bool ok = nf_set_parse(words, text, &more, error);
  *set |= more;
  return ok;
}

// Each list is in the order of its enum or its flags.
static const char *const *const words_of[OPTION_COUNT] = {
    [OUTPUTS] = (const char *const[]){"value", "index", NULL},
    [INDEX_TYPE] = nf_index_type_names,
    [TAKES] = nf_layout_names,
    [ENGINE] = (const char *const[]){"libfuzzer", "afl", NULL},
    [FEEDBACK] = (const char *const[]){"edges", "launches", "comparisons", NULL},
    [LEVEL] = nf_level_names,
    [JUDGE] = (const char *const[]){"cpu", "device", "both", NULL},
    [FAIL_ON] = (const char *const[]){"hazard", "violation", NULL},
    [RACES] = (const char *const[]){"some", "all", "none", NULL}};

void nf_option_words(nf_option which, nf_words *words) {
  for (nf_op op = 0; which == OP && op < nf_op_count; op++)
    nf_words_add(words, "%s", nf_op_name(op));
  for (int i = 0; (which == DTYPE || which == VALUE_TYPE) && i < NF_DTYPE_COUNT; i++)
    nf_words_add(words, "%s", nf_formats[i].name);
  for (const char *const *word = words_of[which]; word && *word; word++)
    nf_words_add(words, "%s", *word);
}

static bool parse_engine(const char *text, int *member, nf_error *error) {
  return nf_choose(text, words_of[ENGINE], member, error);
}
static bool parse_feedback(const char *text, int *member, nf_error *error) {
  return nf_choose(text, words_of[FEEDBACK], member, error);
}
static bool parse_output(const char *text, int *member, nf_error *error) {
  return nf_choose(text, words_of[OUTPUTS], member, error);
}

bool nf_option_apply(nf_options *o, nf_option which, const char *value, nf_error *error) {
  nf_target_desc *t = &o->asked;
  nf_limits *limits = &t->setup.limits;
  nf_gpus gpus;
  nf_mask set = 0;
  int choice = 0;
  switch (which) {
  case OP:
    return add_to_set(&nf_op_words, value, &limits->ops, error);
  case DTYPE:
    return add_to_set(&nf_dtype_words, value, &limits->dtypes, error);
  case CALL:
    nf_set_text(&t->call, value);
    t->call_origin = (nf_origin){"--call", 1};
    return true;
  case INDEX_TYPE:
    return nf_index_type_parse(value, &t->setup.worker.index_type, error);
  case OUTPUTS:
    return nf_set_parse(&(nf_vocabulary){NULL, parse_output}, value, &set, error) &&
           (limits->outputs |= (unsigned)set, true);
  case TAKES:
    return nf_set_parse(&nf_layout_words, value, &set, error) &&
           (limits->takes |= (unsigned)set, true);
  case SIGNATURE:
    limits->ops |= nf_bit(nf_kernel_op);
    return nf_signature_read(value, &limits->signature, error);
  case REFERENCE:
  case PREPARE:
  case CHECK:
    nf_set_text(&t->helpers[which - REFERENCE], value);
    return true;
  case BACKWARD:
    choice = 1;
    return (!*value ||
            nf_choose(value, (const char *const[]){"false", "true", NULL}, &choice, error)) &&
           (t->setup.worker.is_backward = choice, true);
  case VALUE_TYPE:
    return nf_dtype_words.parse(value, &choice, error) &&
           (t->setup.worker.value_type = (nf_value_type){true, (nf_dtype)choice}, true);
  case RTOL:
  case ATOL:
    return nf_tolerance_parse(
        value, which == RTOL ? &t->setup.contract.rtol : &t->setup.contract.atol, error);
  case PARAM:
    return nf_param_limits_parse(value, &limits->params, error);
  case CONTRACT:
    nf_set_text(&t->asked_contract, value);
    return true;
  case DEVICE:
    nf_set_text(&t->asked_device, value);
    return nf_device_parse(value, &gpus, error);
  case LENGTH:
    return nf_range_parse_list(value, &limits->length, error);
  case ROWS:
    return nf_range_parse_list(value, &limits->rows, error);
  case MAX_BYTES:
    return parse_size(value, &limits->max_bytes, error);
  case CFLAGS:
    return nf_words_split(&t->cflags, value, error);
  case LDFLAGS:
    return nf_words_split(&t->ldflags, value, error);
  case TIME:
    return parse_duration(value, &o->time, error);
  case CASES:
    return parse_integer(value, 1, NF_HUGE, &o->cases, error);
  case JOBS:
    return parse_integer(value, 1, NF_MAX_CHANNELS, &o->jobs, error);
  case ENGINE:
    return add_to_set(&(nf_vocabulary){NULL, parse_engine}, value, &o->engines, error);
  case FEEDBACK:
    o->has_feedback = true;
    return strcmp(value, "none") == 0 ||
           add_to_set(&(nf_vocabulary){NULL, parse_feedback}, value, &o->feedback, error);
  case SEED:
    o->has_seed = true;
    return parse_integer(value, 0, INT64_MAX, &o->seed, error);
  case STOP:
    o->stop_on_first = true;
    return true;
  case TIMEOUT:
    return parse_duration(value, &t->setup.worker.timeout, error);
  case AT:
    nf_words_add(&o->at, "%s", value);
    return true;
  case KNOWN:
    nf_words_add(&o->known, "%s", value);
    return true;
  case SANITIZE:
    t->setup.worker.is_sanitized = true;
    return true;
  case LEVEL:
    return nf_choose(value, words_of[which], &choice, error) && (o->level = (nf_level)choice, true);
  case SHARE:
    return parse_share(value, &o->share, error);
  case JUDGE:
    return nf_choose(value, words_of[which], &choice, error) &&
           (t->setup.judge = NF_JUDGE_ON_CPU + choice, true);
  case FAIL_ON:
    return nf_choose(value, words_of[which], &choice, error) &&
           (o->lets_hazards_pass = choice, true);
  case FILTER:
    o->filter = value;
    return true;
  case SHAPE:
    return parse_shape(value, &o->shape, error);
  case AXES:
    nf_words_add(&o->axes, "%s", value);
    return true;
  case REASON:
    o->reason = value;
    return true;
  case CASES_ONLY:
    o->cases_only = true;
    return true;
  case CORPUS:
    o->corpus = value;
    return *value || nf_bad_input(error, "give a folder");
  case JUNIT:
    o->junit = value;
    return *value || nf_bad_input(error, "give a file");
  case SARIF:
    o->sarif = value;
    return *value || nf_bad_input(error, "give a file");
  case RACES:
    return nf_choose(value, words_of[which], &choice, error) &&
           (t->setup.races = (nf_race_checks)choice, true);
  case OUT:
    o->has_out = true;
    o->out = value;
    return *value || nf_bad_input(error, "give a folder");
  default:
    return true;
  }
}

// Moves *i past the option and its value.
static bool parse_option(nf_options *o, int argc, char **argv, int *i, nf_error *error) {
  const char *text = argv[*i], *equals = strchr(text, '=');
  const int length = (int)strcspn(text, "=");
  char name[32];
  snprintf(name, sizeof name, "%.*s", length, text);
  const nf_option which = nf_starts_with(name, "--") ? nf_option_named(name + 2) : OPTION_COUNT;
  if (which == OPTION_COUNT || !((nf_option_table[which].commands >> o->command) & 1))
    return nf_bad_input(error, "%s has no option %.*s; see `nanfuzz %s --help`",
                        nf_commands[o->command].name, length, text, nf_commands[o->command].name);
  if (!nf_option_table[which].value && equals)
    return nf_bad_input(error, "%.*s takes no value", length, text);
  if (nf_option_table[which].value && !equals && *i + 1 == argc)
    return nf_bad_input(error, "%s needs a value: %s", text, nf_option_table[which].value);
  const char *value = equals ? equals + 1 : nf_option_table[which].value ? argv[++*i] : "";
  nf_words_add(&o->given, nf_option_table[which].value ? "%s=%s" : "%s%s", name, value);
  return nf_option_apply(o, which, value, error) ||
         nf_failed_in(error, "--%s", nf_option_table[which].name);
}

bool nf_options_parse(nf_options *o, int argc, char **argv, nf_error *error) {
  *o = (nf_options){.out = "nanfuzz-out", .share.count = 1};
  int end = 1; // of the options
  for (; end < argc && strcmp(argv[end], "--") != 0; end++) {
    o->json |= strcmp(argv[end], "--json") == 0;
    o->help |= strcmp(argv[end], "--help") == 0 || strcmp(argv[end], "-h") == 0;
  }
  const char *name = argc > 1 ? argv[1] : "";
  o->help |= strcmp(name, "help") == 0;
  o->version = strcmp(name, "--version") == 0;
  while (o->command < NF_NO_COMMAND && strcmp(nf_commands[o->command].name, name) != 0)
    o->command++;
  if (o->help || o->version)
    return true;
  if (o->command == NF_NO_COMMAND)
    return argc > 1 ? nf_bad_input(error, "there is no command \"%s\"; see `nanfuzz --help`", name)
                    : nf_bad_input(error, "give a command; see `nanfuzz --help`");
  for (int i = 2; i < argc; i++) {
    if (i > end || argv[i][0] != '-')
      nf_words_add(&o->operands, "%s", argv[i]);
    else if (i < end && !parse_option(o, argc, argv, &i, error))
      return false;
  }
  if (o->operands.count < nf_commands[o->command].least ||
      o->operands.count > nf_commands[o->command].most)
    return nf_bad_input(error, "usage: nanfuzz %s %s [OPTION...]", name,
                        nf_commands[o->command].operands);
  return true;
}

void nf_options_free(nf_options *o) {
  nf_words_free(&o->operands);
  nf_words_free(&o->at);
  nf_words_free(&o->known);
  nf_words_free(&o->given);
  nf_words_free(&o->axes);
  nf_target_clear(&o->asked);
}
