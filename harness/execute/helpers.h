// Calls the user's --reference, --prepare and --check. Each is a target on the CPU, in a worker of
// its own, whose signature is derived from that of the target under test.
#ifndef NF_HELPERS_H
#define NF_HELPERS_H

#include "harness/execute/client.h"
#include "reference/evaluation.h"

// Gives it `e->inputs`, and takes `e->outputs` from it. An output that it leaves unwritten is
// declined. `dtype` is what T stands for. NULL if its worker is broken.
const nf_reply *nf_call_helper(nf_channel *channel, const nf_worker_setup *helper, nf_dtype dtype,
                               const nf_evaluation *e, nf_error *error);

#endif
