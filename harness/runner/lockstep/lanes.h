// A register of a whole warp is an array of 32: of u64 if it has 64 bits, and otherwise of u32.
#ifndef NF_LANES_H
#define NF_LANES_H

#include "harness/runner/internal.h"
#include "harness/runner/runtime/kernel.h"

// The lanes do not depend on each other, though a result may be an operand too.
#ifdef __clang__
#define NF_PRAGMA(text) _Pragma(#text)
#define NF_INDEPENDENT                                                                             \
  NF_PRAGMA(clang loop vectorize(assume_safety) interleave_count(4) unroll(disable))
#else
#define NF_INDEPENDENT _Pragma("GCC ivdep")
#endif
// NOLINTBEGIN(bugprone-macro-parentheses): `lane` is a name
#define NF_EACH_LANE(lane) NF_INDEPENDENT for (u32 lane = 0; lane < NF_WARP; lane++)
#define NF_EACH_OF(lane, lanes)                                                                    \
  for (u32 rest = (lanes), lane; rest && (lane = (u32)__builtin_ctz(rest), true); rest &= rest - 1)
// NOLINTEND(bugprone-macro-parentheses)

typedef union {
  _Alignas(64) u32 narrow[NF_WARP];
  u64 wide[NF_WARP];
} nf_lanes;

typedef void nf_lane_function(void *result, const void *a, const void *b, const void *c);
typedef struct {
  const char *opcode;
  nf_lane_function *function;
  int count;     // of its operands, with the result
  unsigned wide; // a bit for each that has 64 bits
} nf_lane_op;

// The translator makes them of opcodes.txt. They end with a row of zeros.
extern const nf_lane_op nf_lane_ops[];

#endif
