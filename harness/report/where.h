// On the page: a finding's line, the winner's path, and the comparisons that a run left untried.
#ifndef NF_WHERE_H
#define NF_WHERE_H

#include "harness/base/json.h"

#include <stdio.h>

// Rows of a finding's list.
void nf_put_where(FILE *out, const json_t *where);
void nf_draw_path(FILE *out, const json_t *path);
// Over all runs of each target.
void nf_put_comparisons(FILE *out, const json_t *runs);

#endif
