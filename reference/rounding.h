// Judges arithmetic with no tolerance from the user. The reference is run again on inputs that are
// nudged as rounding would nudge them, which shows how far each output may move.
// docs/arithmetic.md has the rules.
#ifndef NF_ROUNDING_H
#define NF_ROUNDING_H

#include "reference/evaluation.h"
#include "reference/work.h"

// An output that does not pass yet.
typedef struct {
  int64_t at;
  nf_bits got;
  double spread;     // the farthest that a run has strayed from the exact result
  int64_t low, high; // for an integer, of all runs
  nf_number earlier; // what the run before gave
  uint8_t tensor;
  bool is_settled;
  bool uses_lowest; // an input has the lowest finite number, and for this output that is no mask
} nf_suspect;

typedef struct nf_rounding {
  nf_evaluation exact; // the call's inputs, and the reference's results in f64
  // Runs the reference, and says whether it gave results. The outputs come declined.
  bool (*evaluate)(struct nf_rounding *r, nf_evaluation *e);
  void (*fail)(struct nf_rounding *r, const nf_failure *failure);
  void *context;
  bool is_reference_wide; // it computes in f64 whatever it is given, so it shows no overflow
  bool is_reference_built_in;
  bool uses_tf32; // the target does
  int64_t judged, skipped[NF_ALL_SKIP_RULES];

  // The rest is the judge's own.
  nf_evaluation near;
  unsigned classes; // NF_HOLDS_*, of the inputs
  double nudge, floor, tiny, largest[NF_MOST_TENSORS];
  nf_suspect *suspects;
  int64_t suspect_count, suspect_room, room;
  nf_number *numbers;
  double *scales;
  bool has_scales;
} nf_rounding;

// Makes room for a call. Its inputs are then to be written to `r->exact.inputs`.
void nf_rounding_begin(nf_rounding *r, const nf_spec *spec, const nf_contract *contract,
                       nf_types types);
// Sets what depends on the inputs, and on `uses_tf32`. Results can be taken after this.
void nf_rounding_measure(nf_rounding *r);
// Runs the reference for the exact results. False if it gives none.
bool nf_rounding_evaluate(nf_rounding *r);
// The same for `r->near`, whose inputs start as copies, for the caller to change in between.
void nf_rounding_copy_inputs(nf_rounding *r);
bool nf_rounding_evaluate_near(nf_rounding *r, bool is_narrow);

// Takes one of the target's results, in row-major order.
void nf_rounding_take(nf_rounding *r, int tensor, const void *elements);
// Whether an output is the exact result, to within a few roundings of itself.
bool nf_is_plainly_right(const nf_rounding *r, int tensor, int64_t at, nf_bits got);
// Judges the results that were taken. Calls `fail` for the first of each kind in each tensor.
void nf_rounding_judge(nf_rounding *r);
void nf_rounding_free(nf_rounding *r);

#endif
