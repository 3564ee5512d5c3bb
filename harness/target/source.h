// A target's source: enough to compile it, and to write a repro around it.
#ifndef NF_SOURCE_H
#define NF_SOURCE_H

#include "harness/base/text.h"
#include "harness/execute/protocol.h"

typedef enum { NF_C, NF_CXX, NF_CUDA, NF_OPENCL, NF_BINARY, NF_PYTHON } nf_language;
typedef enum { NF_ANY_RUNNER, NF_PTX_RUNNER, NF_SOURCE_RUNNER } nf_runner;

typedef struct {
  nf_language language;
  char *path;          // absolute: the user's file, where a repro is to include it
  char *file;          // the same, whatever a repro does
  char *folder;        // where `head` finds what it includes
  char *head;          // text for the top of a repro, before the user's file
  char *call;          // statements that make one call
  bool is_call;        // those are the user's own
  bool needs_prelude;  // the file counts on <stdint.h> and does not include it
  bool is_bundled;     // then a repro holds the text of its headers, and is one file
  bool on_ptx;         // the CPU runner is the PTX runner
  char *arch;          // of the GPU, such as sm_90; NULL on the CPU
  char *opencl_device; // its name
  char *launcher;      // as in nf_worker_setup
  bool calls_plugin;   // `call` is left to the repro's template
  nf_index_type index_type;
  nf_value_type value_type;
  nf_op op; // of a function or a call, whose other ops have the same names
  unsigned outputs;
  nf_words cflags, ldflags;
} nf_source;

// A source for the user's file. With a `call`, that may be a header. Paths in the flags become
// absolute, since repros are built elsewhere.
bool nf_source_open(nf_source *source, const char *path, const char *call, const nf_words *cflags,
                    const nf_words *ldflags, nf_error *error);
bool nf_is_header(const char *path);
// Adds flags whose relative paths start from the folder `base`.
bool nf_adopt_flags(nf_words *to, const nf_words *from, const char *base, nf_error *error);
// All but `head` and `call`.
nf_source nf_source_copy(const nf_source *source);
void nf_source_free(nf_source *source);

#endif
