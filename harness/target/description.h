// The one description of a target. Options, a project file and a Python call all fill in its first
// part, where zero or NULL asks for the default. Resolving it (resolve.h) fills in the rest, and
// narrows `setup` to what the code declares that it takes.
#ifndef NF_DESCRIPTION_H
#define NF_DESCRIPTION_H

#include "harness/base/json.h"
#include "harness/base/text.h"
#include "harness/target/setup.h"

typedef enum { NF_C, NF_CXX, NF_CUDA, NF_OPENCL, NF_BINARY, NF_PYTHON } nf_language;

// Where the user wrote a call, for the compiler's messages.
typedef struct {
  const char *file;
  int line;
} nf_origin;

// It owns its strings.
typedef struct nf_target_desc {
  char *name;            // in reports and known findings
  char *selector;        // FILE, FILE:FUNCTION, FILE/ENTRY or FAMILY/ENTRY
  char *file, *function; // the parts of `selector`
  char *call;
  nf_origin call_origin;
  char *asked_device;             // such as "cuda:1"
  char *asked_contract;           // a preset's name, or a file's
  char *helpers[NF_HELPER_COUNT]; // each a FILE:FUNCTION
  char *compile_commands;         // the file to take more flags from
  nf_words cflags, ldflags;
  nf_setup setup;

  char *unavailable; // why it cannot be tested, or NULL; then only the name is sure to be set
  int group;         // which of the user's TARGETs it came from
  char *summary, *version;
  char *device;       // "CPU", "CPU runner" or the GPU's name, for reports
  char *gpu, *driver; // as the driver gives them; NULL on the CPU
  char *arch;         // what CUDA source is compiled for, such as sm_90; NULL on the CPU
  json_t *contract;   // every rule, with its source
  const struct nf_target_desc *sides[2]; // of a diff

  // What it takes to build it, and to write a repro around it.
  nf_language language;
  char *compiler;     // its project's own; empty for the usual nvcc, and NULL with no project's
  char *build;        // tells it from other builds of the same file, or NULL
  char *path;         // of the file, absolute; NULL for a bundled target
  char *folder;       // where `head` finds what it includes
  char *head;         // text for the top of a repro, before the user's file
  char *statements;   // code that makes one call; NULL where no repro can be written
  nf_words inputs;    // the compiler's arguments that make a plug-in's module
  char *prebuilt;     // the stem of a bundled module's files; NULL for the user's code
  char *rewritten;    // if set, it stands for the text of `path`
  bool includes_file; // a repro includes `path`
  bool needs_prelude; // the file counts on <stdint.h> and does not include it
  bool calls_plugin;  // `statements` is left to the repro's template
} nf_target_desc;

// Replaces a string of a description with a copy of `text`, which may be NULL.
void nf_set_text(char **field, const char *text);
// Parses a TARGET as users write it, a selector with an optional @DEVICE, and sets `name` from it.
void nf_target_select(nf_target_desc *target, const char *operand);
// Whether a TARGET has the form FILE:FUNCTION.
bool nf_names_function(const char *operand);
// NAME@DEVICE, as a command would name it; the caller frees it.
char *nf_target_spelling(const nf_target_desc *target);

static inline bool nf_is_bundled(const nf_target_desc *target) { return target->prebuilt; }
// Whether its races can be checked, and its calls traced.
static inline bool nf_is_traceable(const nf_target_desc *target) {
  return target->setup.on_runner && !target->sides[0];
}

// Frees what it owns.
void nf_target_clear(nf_target_desc *target);
// These two are for a description on the heap.
nf_target_desc *nf_target_copy(const nf_target_desc *target);
void nf_target_free(nf_target_desc *target);

#endif
