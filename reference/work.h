// One call's inputs and results, as a family judges them, and what it finds wrong.
#ifndef NF_WORK_H
#define NF_WORK_H

#include "reference/op.h"
#include "reference/verdict.h"

// What a run of outputs may be, where that is not the best of a set.
typedef struct {
  int64_t first, count; // none, if the family has `members`
  // So many of them must be a NaN, if `nan`, or from `low` to `high`, if `numbers`.
  int64_t least, most;
  bool nan, numbers;
  nf_bits low, high;
  bool selects;     // the slice's indices are in range and distinct, and each is that of its value
  bool fixes_index; // the failing output's must be the expected one
} nf_allowed;

typedef struct nf_failure {
  nf_verdict verdict;
  int64_t slice; // of x; -1 where the call failed as a whole
  int64_t output;
  unsigned outputs; // that were judged
  int tensor;       // for arithmetic, the wrong one in the signature
  // In the slice: the element that should have won, and the one that was returned, or -1.
  int64_t winner, origin;
  unsigned classes;
  uint8_t sign, place;  // of the winner, each as one of a few classes
  uint32_t cause;       // of a crash or an error
  nf_expected expected; // its positions are in the slice too
  nf_allowed allowed;
  nf_dtype value_type;
  nf_result got;
  nf_result earlier;   // what an unstable slice gave before, or what the first of two targets gave
  nf_verdict sides[2]; // the reference on each of two targets
} nf_failure;

// Two targets differ. That is a hazard unless one breaks the contract.
static inline void nf_set_sides(nf_failure *f, nf_verdict first, nf_verdict second) {
  f->sides[0] = first;
  f->sides[1] = second;
  f->verdict =
      (nf_verdict){NF_DIFFERS, (!first.kind || first.hazard) && (!second.kind || second.hazard)};
}

// In slice order.
typedef struct {
  const void *value;
  const int64_t *index;
} nf_results;

typedef enum {
  NF_ALONE,
  NF_AGAIN,  // `other` is from the call before, on the same input
  NF_PAIRED, // it is another target's, and only a difference fails
} nf_versus;

typedef struct nf_work {
  const nf_contract *contract;
  const nf_spec *spec;
  const nf_format *format;
  nf_dtype value_type;
  unsigned outputs;
  int64_t rows, length, each; // slices of x, and the elements and the outputs of one
  const void *inputs[NF_MOST_INPUTS];
  nf_results got, other;
  nf_versus versus;

  int64_t judged, skipped[NF_SKIP_RULES]; // outputs
  int poisons_seen;
  bool judged_nan;
  // `source` is the elements behind the output. An unwritten output is only a suspicion, which
  // this may dismiss.
  void (*fail)(struct nf_work *work, nf_failure *failure, const nf_slice *source);
  // It lasts until the next request.
  void *(*scratch)(struct nf_work *work, int64_t bytes);
  void *context;
} nf_work;

static inline nf_result nf_result_of(const nf_work *w, nf_results results, int64_t output) {
  return (nf_result){nf_load(nf_formats[w->value_type].size, results.value, output),
                     w->outputs & NF_INDEX_OUTPUT ? results.index[output] : 0};
}

// For an output that passed, and of which the contract leaves these parts open.
static inline void nf_require_written(nf_work *w, int64_t output, unsigned parts,
                                      const nf_slice *source) {
  enum { MOST_EXAMINED = 64 }; // each may take a pass over its slice
  const nf_result got = nf_result_of(w, w->got, output);
  if (!nf_may_be_poison(parts, got) || w->versus == NF_PAIRED || w->poisons_seen++ >= MOST_EXAMINED)
    return;
  w->fail(w,
          &(nf_failure){{NF_UNWRITTEN_OUTPUT, true},
                        output / w->each,
                        output,
                        .origin = -1,
                        .expected = NF_NOTHING_TAKEN,
                        .got = got},
          source);
}

static inline nf_slice nf_row_of(const nf_work *w, int64_t row) {
  return (nf_slice){w->contract,
                    w->format,
                    nf_op_is_max(w->spec->op),
                    w->outputs,
                    (const char *)w->inputs[0] + row * w->length * w->format->size,
                    w->length};
}

#endif
