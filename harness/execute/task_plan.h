// How the device is to cut a series up among its threads.
#ifndef NF_TASK_PLAN_H
#define NF_TASK_PLAN_H

#include "harness/execute/protocol.h"

nf_task nf_task_of(const nf_spec *spec, const nf_series *series, nf_index_type index_type);
// Bytes for the slice rules or the summaries of one call.
int64_t nf_task_room(const nf_task *task);
// Whether frames that hold `earlier` differ from the task's only in their suite slices' dots. Both
// have the same spec.
bool nf_task_follows(const nf_task *task, const nf_task *earlier);

#endif
