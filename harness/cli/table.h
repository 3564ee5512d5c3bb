// The commands and their options: one table, for parsing and for --help.
#ifndef NF_TABLE_H
#define NF_TABLE_H

#include "harness/cli/options.h"

typedef struct {
  const char *name, *operands, *summary;
  int least, most;
} nf_command_row;

typedef enum {
  OP,
  DTYPE,
  CALL,
  INDEX_TYPE,
  OUTPUTS,
  TAKES,
  CONTRACT,
  DEVICE,
  RUNNER,
  LENGTH,
  ROWS,
  MAX_BYTES,
  CFLAGS,
  LDFLAGS,
  SANITIZE,
  TIME,
  CASES,
  JOBS,
  ENGINE,
  FEEDBACK,
  SEED,
  STOP,
  LEVEL,
  FILTER,
  SHAPE,
  AXES,
  TIMEOUT,
  KNOWN,
  FAIL_ON,
  CORPUS,
  REASON,
  OUT,
  JUNIT,
  JSON,
  HELP,
  OPTION_COUNT
} nf_option;

typedef struct {
  const char *name, *value;
  unsigned commands;
  const char *help;
} nf_option_row;

extern const nf_command_row nf_commands[NF_NO_COMMAND];
extern const nf_option_row nf_option_table[OPTION_COUNT];

// OPTION_COUNT if there is none.
nf_option nf_option_named(const char *name);
// options.c. The options may point into `value`.
bool nf_option_apply(nf_options *options, nf_option which, const char *value, nf_error *error);

#endif
