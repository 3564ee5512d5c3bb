// The command line.
#ifndef NF_OPTIONS_H
#define NF_OPTIONS_H

#include "harness/cli/table.h"
#include "harness/search/ledger.h"
#include "harness/target/description.h"

typedef struct {
  nf_command command;
  nf_words operands, known, at;
  nf_words given;       // each option, as --NAME or --NAME=VALUE
  nf_target_desc asked; // the options that apply to every TARGET
  const char *out, *junit, *sarif, *filter, *reason, *corpus;
  nf_words axes; // as given, each time
  nf_view shape; // of a benchmark
  nf_mask engines, feedback;
  double time;
  int64_t cases, seed, jobs;
  nf_level level;
  nf_share share;
  bool cases_only, lets_hazards_pass, has_out, has_seed, has_feedback, json, help, version,
      stop_on_first;
} nf_options;

// `json` and `help` are set even where the rest is wrong.
bool nf_options_parse(nf_options *options, int argc, char **argv, nf_error *error);
// The options may point into `value`.
bool nf_option_apply(nf_options *options, nf_option which, const char *value, nf_error *error);
// Adds the words that an option takes, if it takes one of a list.
void nf_option_words(nf_option which, nf_words *words);
void nf_options_free(nf_options *options);
// "all", or axes between commas; negative ones count from the end.
bool nf_axes_parse(const char *text, int rank, unsigned *axes, nf_error *error);

#endif
