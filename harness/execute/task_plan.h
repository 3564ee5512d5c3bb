// Plans how the device divides a series of calls among its threads.
#ifndef NF_TASK_PLAN_H
#define NF_TASK_PLAN_H

#include "harness/execute/protocol.h"

nf_task nf_task_of(const nf_spec *spec, const nf_series *series, nf_index_type index_type);
// The bytes of scratch memory that one call needs.
int64_t nf_task_scratch(const nf_task *task);
// Whether the inputs of `earlier` differ from the task's only in where values are planted. Both
// tasks must have the same spec.
bool nf_task_follows(const nf_task *task, const nf_task *earlier);

#endif
