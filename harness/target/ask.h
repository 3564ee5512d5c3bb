// Questions for a short-lived worker process, since nanfuzz itself loads no target and no driver.
#ifndef NF_ASK_H
#define NF_ASK_H

#include "harness/base/json.h"
#include "harness/base/text.h"

// `launcher` is as in nf_worker_setup.
nf_words nf_worker_command(const char *launcher, const char *verb);
// The question is "describe" (a module's targets), "comparisons" (those in its source), "devices"
// or "opencl-devices". NULL on failure.
json_t *nf_worker_ask(const char *launcher, const char *question, const char *module,
                      const char *function, nf_error *error);

#endif
