#include "harness/finding/fixes.h"

#include "harness/base/util.h"

#include <string.h>

#define SEE(file) "nanfuzz's kernels/builtin/" file " does it right."

const char *nf_fix_for(const char *idiom) {
  static const char *const fixes[][2] = {
      {"fmax",
       "fmaxf, fminf and __hmax drop a NaN. Use __hmax_nan for halves; otherwise take x "
       "where `!(x <= best)`, or for min `!(x >= best)`, and best is not NaN. " SEE("combine.cuh")},
      {"unordered",
       "An ordered comparison with a NaN is false. Take x where `!(x <= best)`, or for "
       "min `!(x >= best)`, and best is not NaN. " SEE("combine.cuh")},
      {"identity", "An initial value or padding must never become the result. Start from the first "
                   "element, or let any element replace the initial value. " SEE("best.cuh")},
      {"tie", "Along a row, `>` keeps the first of equal values and `>=` the last. Across threads, "
              "compare the indices too. " SEE("combine.cuh")},
      {"integer-atomic", "As integers, negative floats order backwards and a NaN goes by its sign. "
                         "Loop on atomicCAS. " SEE("scatter.cuh")},
      {"clamp", "fmaxf and fminf drop a NaN. `x < least ? least : x` clamps, and keeps it."},
      {"race", "Put a barrier between the two, or a fence and a flag between blocks; or make both "
               "atomic."}};
  for (int i = 0; i < NF_COUNT(fixes); i++)
    if (strcmp(fixes[i][0], idiom) == 0)
      return fixes[i][1];
  return NULL;
}
