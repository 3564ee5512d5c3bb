// Plans a call that the device is to judge against a PyTorch reference.
#ifndef NF_INPUT_PLAN_H
#define NF_INPUT_PLAN_H

#include "harness/execute/protocol.h"

// False for inputs whose elements depend on each other or on the reference, and for strided ones.
bool nf_device_can_generate(const nf_spec *spec);
void nf_plan_inputs(const nf_setup *setup, const nf_spec *spec, const nf_pattern *pattern,
                    bool uses_tf32, nf_input_task *task);

#endif
