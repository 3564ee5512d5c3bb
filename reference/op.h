// The six reductions.
#ifndef NF_OP_H
#define NF_OP_H

#include <stdbool.h>

typedef enum { NF_MAX, NF_MIN, NF_ARGMAX, NF_ARGMIN, NF_MAXLOC, NF_MINLOC, NF_OP_COUNT } nf_op;

static inline const char *nf_op_name(nf_op op) {
  static const char *const names[] = {"max", "min", "argmax", "argmin", "maxloc", "minloc"};
  return names[op];
}
static inline bool nf_op_is_max(nf_op op) {
  return op == NF_MAX || op == NF_ARGMAX || op == NF_MAXLOC;
}
static inline bool nf_op_has_value(nf_op op) { return op != NF_ARGMAX && op != NF_ARGMIN; }
static inline bool nf_op_has_index(nf_op op) { return op != NF_MAX && op != NF_MIN; }

#endif
