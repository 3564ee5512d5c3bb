// Turns the TARGETs that a user names into things that can be run.
#ifndef NF_CATALOG_H
#define NF_CATALOG_H

#include "harness/target/compile.h"
#include "harness/target/statements.h"
#include "harness/trial/trial.h"

enum { NF_VALUE_OUTPUT = 1, NF_INDEX_OUTPUT = 2 };

// The command line's say, or a project file's. Zero or NULL leaves the target's own.
typedef struct {
  unsigned ops, dtypes;
  const char *contract, *device;
  nf_range length, rows;
  int64_t max_bytes;
  double timeout;
  nf_words cflags, ldflags;
  bool sanitizes;
  nf_runner runner;
  // These are for a function, or for a file and a call.
  const char *call;
  nf_origin call_origin;
  nf_index_type index_type;
  unsigned outputs;
  unsigned takes;               // for a Python function
  const char *compile_commands; // the file to take more flags from
} nf_choices;

typedef struct nf_testee {
  char *name, *summary, *version;
  char *unavailable; // why it cannot be tested, or NULL; then only the name is sure to be set
  int group;         // which of the user's TARGETs it came from
  char *device;      // "CPU", "CPU runner" or the GPU's name
  nf_subject subject;
  json_t *contract;                 // every rule, with its source
  nf_source source;                 // for repros; its `call` is NULL where none can be written
  const struct nf_testee *sides[2]; // of a diff
} nf_testee;

typedef struct {
  const nf_choices *choices;
  nf_testee *items;
  int count, groups;
  bool has_call, has_function, has_python_function; // among the TARGETs
  char *work;                                       // a temporary folder
  json_t *gpus;
  nf_testee *sides; // what the items are pairs of
  int side_count;
} nf_catalog;

// What cannot be tested is added as unavailable. False for bad input.
bool nf_catalog_add(nf_catalog *catalog, const char *target, nf_error *error);
// The same, by another name and with other choices.
bool nf_catalog_add_as(nf_catalog *catalog, const char *target, const char *name,
                       const nf_choices *choices, nf_error *error);
bool nf_catalog_add_bundled(nf_catalog *catalog, nf_error *error);
// Replaces the targets of two TARGETs with pairs of them.
bool nf_catalog_pair(nf_catalog *catalog, nf_error *error);
// NAME@DEVICE, as a command would name it; the caller frees it.
char *nf_testee_spelling(const nf_testee *testee);
// The temporary folder, made on first use; NULL on failure.
const char *nf_catalog_work(nf_catalog *catalog, nf_error *error);
void nf_catalog_free(nf_catalog *catalog);

// Whether it has the form FILE:FUNCTION.
bool nf_names_function(const char *target);

#endif
