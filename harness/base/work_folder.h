// A run's temporary folder. A background shell removes it however the run ends. In case the shell
// is killed too, the folder is locked while in use, so that a later run can tell it is abandoned.
#ifndef NF_WORK_FOLDER_H
#define NF_WORK_FOLDER_H

#include "harness/base/error.h"

// The caller frees the path. NULL on failure.
char *nf_make_work_folder(nf_error *error);

#endif
