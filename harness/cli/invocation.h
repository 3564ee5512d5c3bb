// One run of a command: its targets, what was tested on each, and its findings.
#ifndef NF_INVOCATION_H
#define NF_INVOCATION_H

#include "harness/campaign/campaign.h"
#include "harness/cli/options.h"
#include "harness/cli/status.h"

typedef struct {
  nf_options options;
  nf_catalog catalog;
  nf_findings findings;
  nf_campaign_result *results; // one for each target
  nf_status_line status;
  FILE *text; // stdout, or stderr with --json
  double start;
  nf_error error; // what ended the command, if its status is set
} nf_invocation;

// Reads --known, resolves the first `count` operands as targets, and makes sure of --out.
bool nf_invocation_prepare(nf_invocation *run, int count);
// Notes why a target could not be tested, unless the error is bad input: that ends the command.
bool nf_invocation_give_up(nf_invocation *run, int target, const nf_error *error);
void nf_invocation_say(nf_invocation *run, const char *format, ...) NF_PRINTF(2);
// Prints the summary or the JSON, and returns the exit status.
nf_exit nf_invocation_finish(nf_invocation *run);

// The commands. Each sets the run's error if it returns false.
bool nf_command_fuzz(nf_invocation *run);
bool nf_command_replay(nf_invocation *run);
bool nf_command_minimize(nf_invocation *run);
// This one prints all of its own output.
bool nf_command_targets(nf_invocation *run);

#endif
