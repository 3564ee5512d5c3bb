// Fills in a target: what the target declares, narrowed by what the user chose.
#ifndef NF_DESCRIPTION_H
#define NF_DESCRIPTION_H

#include "harness/execute/trial.h"
#include "harness/target/compile.h"
#include "harness/target/placement.h"
#include "harness/target/statements.h"

// The command line's say, or a project file's. Zero or NULL leaves the target's own.
typedef struct {
  nf_mask ops, dtypes;
  const char *contract, *device;
  nf_range length, rows;
  nf_param_limits params;
  nf_tolerance rtol, atol;
  const char *reference; // FILE:FUNCTION
  nf_value_type value_type;
  int64_t max_bytes;
  double timeout;
  nf_words cflags, ldflags;
  bool sanitizes;
  nf_runner runner;
  nf_race_checks races;
  enum { NF_JUDGE_WHERE_IT_RUNS, NF_JUDGE_ON_CPU, NF_JUDGE_ON_DEVICE, NF_JUDGE_ON_BOTH } judge;
  // These are for a function, or for a file and a call.
  const char *call;
  nf_origin call_origin;
  nf_index_type index_type;
  nf_mask outputs;
  nf_mask takes;                // for a Python function
  const char *compile_commands; // the file to take more flags from
} nf_choices;

typedef struct nf_target_desc {
  char *name, *summary, *version;
  char *unavailable; // why it cannot be tested, or NULL; then only the name is sure to be set
  int group;         // which of the user's TARGETs it came from
  char *device;      // "CPU", "CPU runner" or the GPU's name
  nf_setup setup;
  json_t *contract;                      // every rule, with its source
  nf_source source;                      // for repros; its `call` is NULL where none can be written
  const struct nf_target_desc *sides[2]; // of a diff
} nf_target_desc;

// `description` has the fields of nf_target, as the worker lists them. The target's `source` must
// be set. A failure with status 3 means that the choices leave nothing to test.
bool nf_target_describe(nf_target_desc *target, const json_t *description,
                        const nf_choices *choices, const nf_placement *placement, nf_error *error);
nf_limits nf_declared_limits(const json_t *description);
void nf_target_set_entry(nf_target_desc *target, const char *module, nf_entry_kind kind,
                         const char *entry);
void nf_target_free(nf_target_desc *target);

// NAME@DEVICE, as a command would name it; the caller frees it.
char *nf_target_spelling(const nf_target_desc *target);

#endif
