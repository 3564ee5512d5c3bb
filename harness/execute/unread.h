// Finds elements that the reference does not read, such as those past a length, and puts NaN there.
#ifndef NF_UNREAD_H
#define NF_UNREAD_H

#include "reference/rounding.h"

// Changes `r->exact.inputs`, and leaves the exact results true.
void nf_fill_unread(nf_rounding *r);

#endif
