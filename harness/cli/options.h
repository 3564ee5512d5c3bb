// The command line.
#ifndef NF_OPTIONS_H
#define NF_OPTIONS_H

#include "harness/target/catalog.h"

typedef enum { NF_FUZZ, NF_REPLAY, NF_MINIMIZE, NF_TARGETS, NF_NO_COMMAND } nf_command;

typedef struct {
  nf_command command;
  nf_words operands, known;
  nf_choices choices;
  const char *out;
  unsigned engines, feedback;
  double time;
  int64_t cases, seed, jobs;
  bool has_seed, has_feedback, json, help, version, stop_on_first;
} nf_options;

// `json` and `help` are set even where the rest is wrong.
bool nf_options_parse(nf_options *options, int argc, char **argv, nf_error *error);
void nf_options_free(nf_options *options);
void nf_print_help(FILE *out, nf_command command);

#endif
