// The HTML report: one file that needs nothing else.
#ifndef NF_PAGE_H
#define NF_PAGE_H

#include "harness/report/merge.h"

bool nf_page_write(const nf_merged *merged, const char *folder, const char *name, nf_error *error);

#endif
