// Elements, and the order in which a contract puts them.
#ifndef NF_SLICE_H
#define NF_SLICE_H

#include "reference/contract.h"
#include "reference/dtype.h"

// An op's outputs.
enum { NF_VALUE_OUTPUT = 1, NF_INDEX_OUTPUT = 2, NF_BOTH_OUTPUTS = 3 };

// The elements of which one output is the best.
typedef struct {
  const nf_contract *contract;
  const nf_format *format;
  bool is_max;
  unsigned outputs; // that are judged
  const void *elements;
  int64_t length;
} nf_slice;

static inline nf_bits nf_element(const nf_slice *s, int64_t i) {
  return nf_load(s->format->size, s->elements, i);
}

static inline bool nf_may_flush(const nf_slice *s) {
  return s->contract->subnormals == NF_SUBNORMALS_MAY_FLUSH ||
         (s->contract->subnormals == NF_SUBNORMALS_MAY_FLUSH_F32 && s->format->size == 4);
}

// A dtype's keys, as a contract orders them in one direction.
typedef struct {
  nf_bits sign, centre, if_negative;
  int64_t tie, flip;
} nf_order;

static inline nf_order nf_order_of(const nf_contract *c, const nf_format *f, bool is_max) {
  return (nf_order){f->sign, f->is_unsigned ? 0 : f->sign, f->is_integer ? 0 : f->sign - 1,
                    !f->is_integer && c->zeros != NF_ZEROS_ORDERED, is_max ? 0 : -1};
}
static inline int64_t nf_rank(const nf_order *o, nf_bits x) {
  const int64_t negative = -(int64_t)((x & o->sign) != 0);
  const int64_t key = (int64_t)((x ^ o->centre ^ ((nf_bits)negative & o->if_negative)) - o->sign);
  return (key + (negative & o->tie)) ^ o->flip;
}

#endif
