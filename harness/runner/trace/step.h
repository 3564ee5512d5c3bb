// The instructions (steps) of a kernel or a function, decoded for the tracer.
#ifndef NF_STEP_H
#define NF_STEP_H

#include "harness/runner/runtime/kernel.h"
#include "reference/dtype.h"

#include <string.h>

// How a value came about.
typedef enum {
  NF_GIVEN,    // a constant, or a kernel's argument
  NF_COMPUTED, // from all of its inputs
  NF_MOVED,    // its bytes are those of its inputs, as for the next six
  NF_LOADED,
  NF_STORED,
  NF_SHUFFLED,
  NF_SELECTED, // by a predicate
  NF_BEST,     // by min or max
  NF_UPDATED,  // by an atomic, from the cell and an operand
  NF_JOINED,   // kept, where a branch or a guard might have replaced it
  NF_COMPARED,
  NF_BRANCHED,
} nf_effect;

typedef struct nf_step {
  const char *opcode, *uses;
  const nf_line *place;
  u32 shape, guard, label_edge, edge, comparison;
  int count;
  u64 *operands;
  u32 *constants; // for each operand, the node that it last had
  char stem[8];
  nf_effect effect;
  nf_dtype type;      // of what it reads
  int bytes, lanes;   // its size, and how many elements a packed type or a vector has
  nf_dtype made_type; // of what it writes
  // For a branch, after nf_find_join: the step where its paths join, and the registers that they
  // may leave different.
  int join, rewritten_count;
  u32 *rewritten;
  struct nf_step *parts; // a list of those that nf_part_of has made
} nf_step;

typedef struct {
  nf_step *steps;
  int count;
  int *onward;     // for each step, the next on a shortest way to the end; or -1
  u8 *definitions; // how many steps write each register, capped at 2
} nf_code;

const nf_code *nf_code_of(nf_ptx_routine *routine);
// A step with no operands that stands for a part of this one's work, on its line.
const nf_step *nf_part_of(nf_step *whole, const char *opcode);
// The steps that can follow one; returns how many. The end is the step after the last.
int nf_successors(const nf_code *code, int at, int next[NF_MOST_OPERANDS + 1]);
// Sets the step's `join` and `rewritten`.
void nf_find_join(const nf_code *code, int branch);

static inline bool nf_step_is(const nf_step *s, const char *stem) {
  return strcmp(s->stem, stem) == 0;
}
// Whether a part of the opcode, after the first, is this.
bool nf_step_has(const nf_step *s, const char *part);
// As in nf_ptx_shape.
static inline char nf_use(const nf_step *s, int i) { return s->uses[3 * (size_t)i]; }
static inline int nf_operand_of(const nf_step *s, int i) {
  return s->uses[3 * (size_t)i + 1] - '0';
}
static inline int nf_item_of(const nf_step *s, int i) {
  return (u8)s->uses[3 * (size_t)i + 2] - '0';
}

#endif
