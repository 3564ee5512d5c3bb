// A run's temporary folder. A shell waits to remove it however the run ends. In case that is killed
// too, the folder is locked while in use, so that a later run can clear it away.
#ifndef NF_WORK_FOLDER_H
#define NF_WORK_FOLDER_H

#include "harness/base/error.h"

// The caller frees the path. NULL on failure.
char *nf_make_work_folder(nf_error *error);

#endif
