// Loads the code under test, and calls it.
#ifndef NF_MODULE_H
#define NF_MODULE_H

#include "harness/base/json.h"
#include "harness/execute/protocol.h"

typedef struct {
  nf_entry_kind kind;
  int device;
  nf_target target; // of a plug-in
  const nf_target *original;
  void *function; // otherwise
  const nf_worker_setup *setup;
  char *(*bound)(char *tensor, uint64_t bytes, bool is_constant); // the CPU runner's, or NULL
} nf_module;

bool nf_module_load(nf_module *module, const nf_worker_setup *setup, nf_error *error);

// `memory` holds the frame, where the target can reach it. `message` has NF_MESSAGE_BYTES.
nf_ending nf_module_call(const nf_module *module, const nf_spec *spec, char *memory, void *stream,
                         char *message);

// For a plug-in that is linked in: its target number `which`, on the CPU.
nf_module nf_module_of(const nf_plugin *plugin, uint32_t which, const nf_worker_setup *setup);
bool nf_plugin_check(const nf_plugin *plugin, nf_error *error);

// The targets of a plug-in, as an array of objects with nf_target's fields. NULL on failure.
json_t *nf_module_describe(const char *path, nf_error *error);

#endif
