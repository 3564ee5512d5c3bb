// The figures of the HTML report.
#ifndef NF_DRAWING_H
#define NF_DRAWING_H

#include "harness/base/json.h"
#include "harness/case/case.h"

#include <stdio.h>

// The failing slice as cells, with the expected and the returned index marked.
void nf_draw_input(FILE *out, const nf_input *input, const json_t *finding);
void nf_draw_map(FILE *out, const json_t *map);
// One column of the runs' timelines, with a line for each run.
void nf_draw_progress(FILE *out, const json_t *runs, size_t column, const char *title);

#endif
