// The conformance matrix: targets against the suite's groups, from the latest result of each test.
#ifndef NF_MATRIX_H
#define NF_MATRIX_H

#include "harness/report/merge.h"

#include <stdio.h>

// These write nothing unless a run of `nanfuzz conform` is among those merged.
void nf_put_matrix_html(FILE *out, const nf_merged *merged);
void nf_put_matrix_markdown(FILE *out, const nf_merged *merged);

#endif
