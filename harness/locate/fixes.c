#include "harness/locate/fixes.h"

#include "harness/base/util.h"

#include <string.h>

const char *nf_fix_for(const char *idiom) {
  static const char *const fixes[][2] = {
      {"fmax", "fmaxf and fminf drop a NaN. Take x where `!(x <= best)` and best is no NaN, as "
               "kernels/builtin/combine.cuh does."},
      {"unordered", "An ordered comparison with a NaN is false. Take x where `!(x <= best)` and "
                    "best is no NaN, as "
                    "kernels/builtin/combine.cuh does."},
      {"identity", "An initial value or padding must never win. Use an infinity with an index that "
                   "loses ties, as "
                   "kernels/builtin/combine.cuh does, or mark it as nobody's, as best.cuh does."},
      {"tie", "Along a row, `>` keeps the first of equal values and `>=` the last. Across threads, "
              "compare the "
              "indices too, as kernels/builtin/combine.cuh does."},
      {"integer-atomic", "As integers, negative floats order backwards and a NaN goes by its sign. "
                         "Loop on atomicCAS, as "
                         "kernels/builtin/scatter.cuh does."},
      {"race", "Put a barrier between the two, or a fence and a flag between blocks; or make both "
               "atomic."}};
  for (int i = 0; i < NF_COUNT(fixes); i++)
    if (strcmp(fixes[i][0], idiom) == 0)
      return fixes[i][1];
  return NULL;
}
