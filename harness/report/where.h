// Parts of the HTML report: a finding's source line, the path that the right element took through
// the kernel, and the comparisons that no run tried with a NaN.
#ifndef NF_WHERE_H
#define NF_WHERE_H

#include "harness/base/json.h"

#include <stdio.h>

// Writes <dt> and <dd> rows.
void nf_put_where(FILE *out, const json_t *where);
void nf_draw_path(FILE *out, const json_t *path);
void nf_put_comparisons(FILE *out, const json_t *runs);

#endif
