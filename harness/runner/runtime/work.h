// The start and the end of a launch, as work in a stream.
#ifndef NF_PTX_WORK_H
#define NF_PTX_WORK_H

#include "device.h"

// False if races are not being checked.
bool nf_work_begin_launch(const nf_launch_options *o);
void nf_work_end_launch(void);
const nf_watch *nf_current_watch(void);

#endif
