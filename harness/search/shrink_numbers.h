// Makes the values of an arithmetic call plain: zeros and ones, few digits, and small magnitudes.
#ifndef NF_SHRINK_NUMBERS_H
#define NF_SHRINK_NUMBERS_H

#include "harness/search/drafting.h"

// Takes out whole classes of special value.
void nf_shrink_classes(nf_drafting *d);
void nf_shrink_numbers(nf_drafting *d);

#endif
