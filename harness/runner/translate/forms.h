// The instructions that are modelled: a row for each form, with its meaning in C.
#ifndef NF_PTX_FORMS_H
#define NF_PTX_FORMS_H

#include "module.h"

#include <stdio.h>

typedef enum {
  NF_COMPUTES,   // from registers alone
  NF_COMBINES,   // with memory, or with other lanes
  NF_ACTS,       // and computes nothing
  NF_SHUFFLES,   // its code gives the source lane
  NF_HAS_EMITTER // in routine.c or access.c
} nf_role;

// `pattern` has a slot for each part of the opcode, which may come in any order. A slot lists its
// words between bars. With `?` it may be empty; with `~` too, and it makes no difference.
// A word that ends in `*` takes any part that starts as it does.
//
// `operands` has a letter for each, with `=` after the result's:
//   t u v  the opcode's first, second and third type      w  twice the first
//   n s q  u32, s32, u64      p  a predicate      m  a mask of lanes      i  a constant
//   a      an address in the opcode's state space      g  one in its second state space
//   l      registers in braces, or one      L  a result of those that is read too
//   x      a tensor map with coordinates
//
// In `code`, and in `second` for the predicate after a bar:
//   $1...  the operands after the result      @0...  the word in each slot
//   $t $w  the C types for t and w      $B $S  t's bits, and whether it is signed      $b $s  u's
//   $M     the modifiers, as a mask      $Z  whether .ftz is one
//   $P     the place in the source      $K  in the code      $U  whether the result is ever read
//   $H     how it accesses memory      $A  whether it is an aligned barrier
//   $0     a result of `l`, for the code to write      $N  a matrix's shape, as `m, n, k`
//   #0...  whether each slot has a word
typedef struct {
  nf_role role;
  const char *pattern, *operands, *code, *second;
} nf_form;

// table.c; it ends with a row of zeros. The first row that fits is taken.
extern const nf_form nf_forms[];

enum { NF_MOST_SLOTS = 16 };

typedef struct {
  const nf_form *form;
  const char *words[NF_MOST_SLOTS]; // empty for an empty slot
  const nf_type *types[3];
  unsigned modifiers;
} nf_match;

// With no form if none fits. `operands` is how many the instruction has, or -1 for any number.
nf_match nf_match_form(nf_arena *arena, const char *opcode, int operands);
bool nf_match_has(const nf_match *match, const char *word);
const nf_type *nf_operand_type(const nf_match *match, char letter);

// For tests: each form that computes, a line each. It has the opcode, the type or the letter of
// each operand, and `|` if it has a second result. Not every one is legal PTX.
void nf_list_forms(nf_arena *arena, FILE *out);

#endif
