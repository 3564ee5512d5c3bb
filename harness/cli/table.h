// The commands and their options: one table, for parsing, --help and completion.
#ifndef NF_TABLE_H
#define NF_TABLE_H

#include <stdio.h>

typedef enum {
  NF_FUZZ,
  NF_CONFORM,
  NF_PROVE,
  NF_REPLAY,
  NF_MINIMIZE,
  NF_EXPLAIN,
  NF_DIFF,
  NF_PROBE,
  NF_REPORT,
  NF_ACCEPT,
  NF_BENCH,
  NF_TARGETS,
  NF_OPS,
  NF_INIT,
  NF_COMPLETION,
  NF_NO_COMMAND
} nf_command;

const char *nf_command_name(nf_command command);
void nf_print_help(FILE *out, nf_command command);

typedef struct {
  const char *name, *operands, *summary;
  int least, most;
} nf_command_row;

typedef enum {
  OP,
  SIGNATURE,
  DTYPE,
  CALL,
  INDEX_TYPE,
  OUTPUTS,
  TAKES,
  REFERENCE,
  PREPARE,
  CHECK,
  BACKWARD,
  VALUE_TYPE,
  RTOL,
  ATOL,
  CONTRACT,
  DEVICE,
  LENGTH,
  ROWS,
  PARAM,
  MAX_BYTES,
  CFLAGS,
  LDFLAGS,
  SANITIZE,
  RACES,
  JUDGE,
  TIME,
  CASES,
  JOBS,
  ENGINE,
  FEEDBACK,
  SEED,
  STOP,
  LEVEL,
  SHARE,
  FILTER,
  SHAPE,
  AXES,
  TIMEOUT,
  AT,
  KNOWN,
  FAIL_ON,
  CORPUS,
  REASON,
  CASES_ONLY,
  OUT,
  JUNIT,
  SARIF,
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

#endif
