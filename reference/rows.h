// For families that judge the outputs of a slice together.
#ifndef NF_ROWS_H
#define NF_ROWS_H

#include "reference/work.h"

typedef enum { NF_ROW_PASSES, NF_ROW_IS_SILENT, NF_ROW_IS_SKIPPED, NF_ROW_FAILS } nf_row_state;

// For a slice that fails, sets the verdict, the output, the winner, the origin, what was expected
// and what is allowed. Of a silent one the contract says nothing, and it is as some setting allows.
typedef nf_row_state nf_row_judge(nf_work *w, int64_t row, nf_results got, nf_failure *failure);
void nf_judge_rows(nf_work *w, nf_row_judge *judge);

// By class, and then within `error` of `want`, which may lie beyond the dtype's range. Fills in the
// failure if it is false.
bool nf_is_close(const nf_format *f, int64_t output, nf_bits got, double want, double error,
                 nf_failure *failure);

#endif
