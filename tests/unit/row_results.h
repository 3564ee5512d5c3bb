// Stands in for a sort or a softmax, in compare_judges.c.
#ifndef ROW_RESULTS_H
#define ROW_RESULTS_H

#include "reference/work.h"

// Writes the `each` results of a slice. One that `strays` is about the edge of what is allowed.
void draw_row_results(const nf_work *w, int64_t row, bool strays, nf_rng *rng, nf_result *results);

#endif
