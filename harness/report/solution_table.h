// The verdicts on a folder of solutions, as text and on the page.
#ifndef NF_SOLUTION_TABLE_H
#define NF_SOLUTION_TABLE_H

#include "harness/report/merge.h"

#include <stdio.h>

// `rows` are the "solutions" of what --json prints.
void nf_put_solutions(FILE *out, const json_t *rows);
// Of each solution, the last verdict in the runs.
void nf_put_solutions_html(FILE *out, const nf_merged *merged);

#endif
