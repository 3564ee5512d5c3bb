// What PTX's instructions compute, as expressions. Those that round, such as a sum of floats, have
// no meaning here.
#ifndef NF_MEANING_H
#define NF_MEANING_H

#include "harness/runner/symbolic/expr.h"

typedef struct {
  char kind;      // 'b', 'u', 's', 'f', or 'p' for a predicate
  int bits;       // of one element
  int lanes;      // 2 for a packed pair
  nf_dtype dtype; // of a float
} nf_operand_type;

typedef struct nf_meaning nf_meaning;
typedef nf_expr nf_rule_of_meaning(nf_exprs *g, const nf_meaning *m, const nf_expr in[4]);

struct nf_meaning {
  char name[12];            // for an atomic or a redux, that of its op
  nf_operand_type to, from; // the opcode's first type, and its last
  uint32_t modifiers;
  int test;           // of setp or set: the outcomes for which it is true
  nf_expr_op combine; // of such a test with a predicate, or 0
  int operands;
  nf_rule_of_meaning *rule;
};

// The types are set even for an opcode that has no meaning.
nf_meaning nf_meaning_of(const char *opcode);
// The result, and for setp the second. For an atomic, `in` starts with what memory holds. False if
// there is no meaning, or none for these operands.
bool nf_compute(nf_exprs *g, const nf_meaning *m, const nf_expr in[4], nf_expr results[2]);

#endif
