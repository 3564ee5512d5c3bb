// Finds the solutions and the problems of folders in KernelBench's convention, and pairs them.
#ifndef NF_PROBLEMS_H
#define NF_PROBLEMS_H

#include "harness/base/text.h"

// A solution defines ModelNew, or is numbered like one. A problem defines Model and get_inputs.
// Both lists are sorted.
bool nf_find_solutions(const char *folder, nf_words *paths, nf_error *error);
bool nf_find_problems(const char *folder, nf_words *paths, nf_error *error);
// NULL unless one problem suits the solution better than all others.
const char *nf_problem_for(const char *solution, const nf_words *problems);

#endif
