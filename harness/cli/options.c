#include "harness/cli/options.h"

#include "harness/case/notation.h"
#include "harness/target/placement.h"

#include <math.h>

static const struct {
  const char *name, *operands, *summary;
  int least, most;
} commands[NF_NO_COMMAND] = {
    [NF_FUZZ] = {"fuzz", "TARGET...", "search for failures, and minimize each", 1, INT32_MAX},
    [NF_REPLAY] = {"replay", "TARGET PATH...", "run case files, and folders of them", 2, INT32_MAX},
    [NF_MINIMIZE] = {"minimize", "TARGET CASE", "shrink a case that fails", 2, 2},
    [NF_TARGETS] = {"targets", "[TARGET...]", "list the bundled targets, and why any cannot run", 0,
                    INT32_MAX},
};

enum {
  FUZZ = 1 << NF_FUZZ,
  MINIMIZE = 1 << NF_MINIMIZE,
  TESTING = FUZZ | 1 << NF_REPLAY | MINIMIZE,
  ALL = TESTING | 1 << NF_TARGETS
};

typedef enum {
  OP,
  DTYPE,
  CONTRACT,
  DEVICE,
  LENGTH,
  ROWS,
  MAX_BYTES,
  CFLAGS,
  LDFLAGS,
  TIME,
  CASES,
  JOBS,
  ENGINE,
  FEEDBACK,
  SEED,
  STOP,
  TIMEOUT,
  KNOWN,
  OUT,
  JSON,
  HELP,
  OPTION_COUNT
} option;

static const struct {
  const char *name, *value;
  unsigned commands;
  const char *help;
} table[OPTION_COUNT] = {
    [OP] = {"op", "OP,...", ALL, "max, min, argmax, argmin, maxloc, minloc; a function needs one"},
    [DTYPE] = {"dtype", "TYPE,...", ALL, "f32, f64, f16, bf16, f8e4m3, f8e5m2; f32 for a function"},
    [CONTRACT] = {"contract", "NAME|FILE", ALL,
                  "numpy (a function's default), numpy-nan, ieee-maximum,\nieee-maximum-number, "
                  "c-fmax, cxx, or a contract file"},
    [DEVICE] = {"device", "cpu|cuda[:N]", ALL,
                "default: the first GPU, or the CPU where there is none"},
    [LENGTH] = {"length", "MIN:MAX[:STEP]", TESTING, "the slice lengths that the target takes"},
    [ROWS] = {"rows", "MIN:MAX", TESTING, "the numbers of slices that it takes in one call"},
    [MAX_BYTES] = {"max-bytes", "SIZE", TESTING, "the largest input, such as 64K or 10G (256M)"},
    [CFLAGS] = {"cflags", "FLAGS", ALL, "for compiling a source file"},
    [LDFLAGS] = {"ldflags", "FLAGS", ALL, "for linking it"},
    [TIME] = {"time", "DURATION", FUZZ | MINIMIZE,
              "such as 90s, 20m or 8h (fuzz: 30s over all targets; minimize: 5m)"},
    [CASES] = {"cases", "N", FUZZ, "stop each target after N cases; with --seed, a repeatable run"},
    [JOBS] = {"jobs", "N", FUZZ, "engines at once (from the core count; 1 with --cases)"},
    [ENGINE] = {"engine", "NAME,...", FUZZ, "libfuzzer (the default), afl, or both in turn"},
    [FEEDBACK] = {"feedback", "KIND,...", FUZZ, "edges, launches (both by default), or none"},
    [SEED] = {"seed", "N", FUZZ, "default: a new one, which is printed"},
    [STOP] = {"stop-on-first", NULL, FUZZ, "stop at the first new finding"},
    [TIMEOUT] = {"timeout", "DURATION", TESTING,
                 "a call that takes longer is a hang (10s, plus 1s for 10^6 elements)"},
    [KNOWN] = {"known", "FILE", TESTING, "findings that are shown, but do not fail the run"},
    [OUT] = {"out", "DIR", TESTING, "where findings are written (nanfuzz-out)"},
    [JSON] = {"json", NULL, ALL, "print one JSON object; all else goes to stderr"},
    [HELP] = {"help", NULL, ALL, "show this"},
};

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

static bool add_to_set(const nf_vocabulary *words, const char *text, unsigned *set,
                       nf_error *error) {
  unsigned more = 0;
  bool ok = nf_set_parse(words, text, &more, error);
  *set |= more;
  return ok;
}

// In the order of nf_engine_kind, and of NF_FEEDBACK_*.
static bool parse_engine(const char *text, int *member, nf_error *error) {
  return nf_choose(text, (const char *const[]){"libfuzzer", "afl", NULL}, member, error);
}
static bool parse_feedback(const char *text, int *member, nf_error *error) {
  return nf_choose(text, (const char *const[]){"edges", "launches", NULL}, member, error);
}

static bool apply(nf_options *o, option which, const char *value, nf_error *error) {
  nf_choices *c = &o->choices;
  int device;
  switch (which) {
  case OP:
    return add_to_set(&nf_op_words, value, &c->ops, error);
  case DTYPE:
    return add_to_set(&nf_dtype_words, value, &c->dtypes, error);
  case CONTRACT:
    c->contract = value;
    return true;
  case DEVICE:
    c->device = value;
    return nf_device_parse(value, &device, error);
  case LENGTH:
    return nf_range_parse(value, &c->length, error);
  case ROWS:
    return nf_range_parse(value, &c->rows, error);
  case MAX_BYTES:
    return parse_size(value, &c->max_bytes, error);
  case CFLAGS:
    return nf_words_split(&c->cflags, value, error);
  case LDFLAGS:
    return nf_words_split(&c->ldflags, value, error);
  case TIME:
    return parse_duration(value, &o->time, error);
  case CASES:
    return parse_integer(value, 1, NF_HUGE, &o->cases, error);
  case JOBS:
    return parse_integer(value, 1, NF_MAX_LANES, &o->jobs, error);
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
    return parse_duration(value, &c->timeout, error);
  case KNOWN:
    nf_words_add(&o->known, "%s", value);
    return true;
  case OUT:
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
  option which = 0;
  while (which < OPTION_COUNT &&
         !(nf_starts_with(text, "--") && (int)strlen(table[which].name) == length - 2 &&
           nf_starts_with(text + 2, table[which].name)))
    which++;
  if (which == OPTION_COUNT || !((table[which].commands >> o->command) & 1))
    return nf_bad_input(error, "%s has no option %.*s; see `nanfuzz %s --help`",
                        commands[o->command].name, length, text, commands[o->command].name);
  if (!table[which].value && equals)
    return nf_bad_input(error, "%.*s takes no value", length, text);
  if (table[which].value && !equals && *i + 1 == argc)
    return nf_bad_input(error, "%s needs a value: %s", text, table[which].value);
  const char *value = equals ? equals + 1 : table[which].value ? argv[++*i] : "";
  return apply(o, which, value, error) || nf_failed_in(error, "--%s", table[which].name);
}

bool nf_options_parse(nf_options *o, int argc, char **argv, nf_error *error) {
  *o = (nf_options){.out = "nanfuzz-out"};
  int end = 1; // of the options
  for (; end < argc && strcmp(argv[end], "--") != 0; end++) {
    o->json |= strcmp(argv[end], "--json") == 0;
    o->help |= strcmp(argv[end], "--help") == 0 || strcmp(argv[end], "-h") == 0;
  }
  const char *name = argc > 1 ? argv[1] : "";
  o->help |= strcmp(name, "help") == 0;
  o->version = strcmp(name, "--version") == 0;
  while (o->command < NF_NO_COMMAND && strcmp(commands[o->command].name, name) != 0)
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
  if (o->operands.count < commands[o->command].least ||
      o->operands.count > commands[o->command].most)
    return nf_bad_input(error, "usage: nanfuzz %s %s [OPTION...]", name,
                        commands[o->command].operands);
  return true;
}

void nf_options_free(nf_options *o) {
  nf_words_free(&o->operands);
  nf_words_free(&o->known);
  nf_words_free(&o->choices.cflags);
  nf_words_free(&o->choices.ldflags);
}

static void print_options(FILE *out, nf_command command) {
  for (int i = 0; i < OPTION_COUNT; i++) {
    if (!((table[i].commands >> command) & 1))
      continue;
    int column = fprintf(out, "  --%s %s", table[i].name, table[i].value ? table[i].value : "");
    for (const char *line = table[i].help; *line; column = 0) {
      int length = (int)strcspn(line, "\n");
      fprintf(out, "%*s%.*s\n", 27 - column, "", length, line);
      line += length + (line[length] == '\n');
    }
  }
}

void nf_print_help(FILE *out, nf_command command) {
  if (command == NF_NO_COMMAND) {
    fputs(
        "nanfuzz finds inputs on which a min/max reduction gives a wrong value, index or NaN.\n\n",
        out);
    for (int i = 0; i < NF_NO_COMMAND; i++)
      fprintf(out, "  nanfuzz %-8s %-15s %s\n", commands[i].name, commands[i].operands,
              commands[i].summary);
    fputs("\n`nanfuzz COMMAND --help` lists a command's options; `nanfuzz --version` gives the "
          "version.\n",
          out);
  } else {
    fprintf(out, "nanfuzz %s %s [OPTION...]: %s\n\n", commands[command].name,
            commands[command].operands, commands[command].summary);
    print_options(out, command);
  }
  fputs(
      "\nA TARGET, with an optional @DEVICE, is one of:\n"
      "  NAME           a bundled target, or the first components of some\n"
      "  FILE:FUNCTION  in a .c, .cpp, .cu or .so file, to reduce each of `rows` rows:\n"
      "                 void f(const float *x, int64_t rows, int64_t n, float *value, int64_t "
      "*index)\n"
      "  FILE           a plug-in on <nanfuzz/target.h>\n\n"
      "Exit status: 0 nothing new found, 1 new findings, 2 bad usage or input, 3 could not test.\n",
      out);
}
