// One run of a command: its targets, what was tested on each, and its findings.
#ifndef NF_INVOCATION_H
#define NF_INVOCATION_H

#include "harness/cli/options.h"
#include "harness/cli/project.h"
#include "harness/cli/status.h"
#include "harness/finding/campaign.h"

// The progress of a run over time, for its log and its record.
typedef struct {
  char id[48], started[32];
  double sampled, interval, logged, saved; // seconds into the run
  int64_t logged_slices;
  json_t *timeline; // [seconds, slices, findings, discoveries]
} nf_journal;

typedef struct {
  nf_options options;
  nf_project project;
  nf_catalog catalog;
  nf_findings findings;
  nf_campaign_result *results; // one for each target
  nf_status_line status;
  FILE *text; // stdout, or stderr with --json
  double start;
  nf_journal journal;
  json_t *tests;       // of conform, prove and replay: {"target", "name", "status", ...}
  json_t *extra;       // a command's own keys for --json
  json_t *comparisons; // for each module, the source positions of its comparisons; a cache
  bool is_search;      // it fuzzes
  nf_error error;      // what ended the command, if its status is set
} nf_invocation;

// Resolves the first `count` operands as targets; with none, the project's.
bool nf_invocation_add_targets(nf_invocation *run, int count);
// The same, but also reads --known, and checks that the outputs can be written.
bool nf_invocation_prepare(nf_invocation *run, int count);
// Notes why a target could not be tested, unless the error is bad input: that ends the command.
bool nf_invocation_give_up(nf_invocation *run, int which, const nf_error *error);
void nf_invocation_say(nf_invocation *run, const char *format, ...) NF_PRINTF(2);
// Adds a result to `tests`. `finding` is the one that the test failed with, or NULL.
void nf_invocation_test(nf_invocation *run, const nf_target_desc *target, const char *name,
                        int64_t judged, const char *skip_reason, const nf_finding *finding);
// Prints an object with these keys for --json, and takes over `keys`.
void nf_invocation_print(const nf_invocation *run, json_t *keys);
// How many engines, or threads of the suite, to run at once on a target.
int nf_invocation_jobs(const nf_invocation *run, const nf_target_desc *target);
// Call it often. Samples the run, logs a line a minute, and saves the run's record now and then.
bool nf_journal_update(nf_invocation *run, nf_error *error);
// Writes the record, and the campaign folder's page.
bool nf_journal_close(nf_invocation *run, nf_error *error);
// What --json prints. `errors` may be empty.
json_t *nf_invocation_to_json(const nf_invocation *run, const char *errors);
// Why target i counts as not tested, or NULL.
const char *nf_why_not_tested(const nf_invocation *run, int i);
// The ops, dtypes, layouts and sizes that the target takes and that this run never judged.
json_t *nf_untested(const nf_target_desc *target, const nf_tally *tally);
// Each float comparison of the target, with its position and the outcomes "seen"; or JSON null.
json_t *nf_comparisons_to_json(const nf_invocation *run, int target);
void nf_print_comparisons(FILE *out, const nf_invocation *run, int target);
bool nf_was_tested(const nf_invocation *run, int target);
// Prints the summary or the JSON, and returns the exit status.
nf_exit nf_invocation_finish(nf_invocation *run);

// The commands. Each sets the run's error if it returns false.
bool nf_command_fuzz(nf_invocation *run);
bool nf_command_conform(nf_invocation *run);
bool nf_command_prove(nf_invocation *run);
bool nf_command_diff(nf_invocation *run);
bool nf_command_probe(nf_invocation *run);
bool nf_command_bench(nf_invocation *run);
bool nf_command_replay(nf_invocation *run);
bool nf_command_minimize(nf_invocation *run);
bool nf_command_explain(nf_invocation *run);
// These print all of their own output.
bool nf_command_targets(nf_invocation *run);
bool nf_command_report(nf_invocation *run);
bool nf_command_accept(nf_invocation *run);
bool nf_command_ops(nf_invocation *run);
bool nf_command_init(nf_invocation *run);
bool nf_command_completion(nf_invocation *run);

#endif
