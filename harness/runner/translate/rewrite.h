// Changes a routine's instructions before they are emitted.
#ifndef NF_PTX_REWRITE_H
#define NF_PTX_REWRITE_H

#include "module.h"

// atomics.c. A `red` becomes an `atom` whose result goes nowhere. One on a vector, which is atomic
// only element by element, becomes a check of its alignment and an `atom` for each.
void nf_split_atomics(nf_arena *arena, nf_routine *r);
// fusion.c. Forms the fused multiply-adds that ptxas forms.
void nf_fuse_products(nf_arena *arena, nf_routine *r);

// Appends a copy of `like` with another opcode and other operands.
static inline void nf_append_like(nf_arena *arena, nf_routine *r, nf_instruction like,
                                  const char *opcode, const nf_operand *operands, int count) {
  like.opcode = opcode;
  like.operands = nf_arena_take(arena, (size_t)count * sizeof *operands);
  for (like.count = 0; like.count < count; like.count++)
    like.operands[like.count] = operands[like.count];
  *NF_APPEND(arena, r->code, r->count) = like;
}

#endif
