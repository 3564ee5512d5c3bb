// What the judge of arithmetic holds for one call: its inputs, the reference's runs on them, and
// the outputs that are still in doubt.
#ifndef NF_ROUNDING_STATE_H
#define NF_ROUNDING_STATE_H

#include "reference/evaluation.h"
#include "reference/work.h"

// The bound starts from at most this many terms, until a user's reference has shown its own.
enum { NF_FEW_TERMS = 1024 };
// No input is moved by more than this share of itself, however many terms there are.
#define NF_MOST_NUDGE 0x1p-4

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
  double headroom;  // how many times larger a sum may be on its way than at its end
  double terms, nudge, floor, tiny, largest[NF_MOST_TENSORS];
  nf_suspect *suspects;
  int64_t suspect_count, suspect_room, room;
  nf_number *numbers;
  double *scales;
  bool has_scales;
} nf_rounding;

// It has no arrays yet.
nf_evaluation nf_evaluation_of(const nf_spec *spec, const nf_contract *contract, nf_types types);
// How many numbers its arrays need; and gives it those.
int64_t nf_numbers_in(const nf_evaluation *e);
void nf_place_numbers(nf_evaluation *e, nf_number *next);
// Makes room for a call. Its inputs are then to be written to `r->exact.inputs`.
void nf_rounding_begin(nf_rounding *r, const nf_spec *spec, const nf_contract *contract,
                       nf_types types);
// Runs the reference for the exact results. False if it gives none.
bool nf_rounding_evaluate(nf_rounding *r);
// The same for `r->near`, whose inputs start as copies, for the caller to change in between.
void nf_rounding_copy_inputs(nf_rounding *r);
bool nf_rounding_evaluate_near(nf_rounding *r, bool is_narrow);
void nf_add_suspect(nf_rounding *r, int tensor, int64_t at, nf_bits got);
void nf_rounding_free(nf_rounding *r);

static inline nf_number nf_exact_of(const nf_rounding *r, const nf_suspect *s) {
  return r->exact.outputs[s->tensor][s->at];
}
static inline void nf_leave_unjudged(nf_rounding *r, nf_suspect *s, nf_skip_rule rule) {
  r->skipped[rule]++;
  s->is_settled = true;
}
static inline double nf_nudge_of_terms(const nf_rounding *r, double terms) {
  return (16 + terms) * r->floor / 8;
}
static inline bool nf_may_move(const nf_binding *b, const nf_domain *d, const nf_format *f,
                               double from, double to) {
  return d->kind == NF_ANY_VALUE || (nf_domain_has(b, d, f, to) && !nf_is_single(b, d, f, from));
}
static inline bool nf_is_in_f64(const nf_rounding *r) { return r->floor < 0x1p-40; }

// NOLINTBEGIN(bugprone-macro-parentheses): `s` is a name
#define NF_FOR_SUSPECTS(s, r)                                                                      \
  for (nf_suspect *s = (r)->suspects; (s) && (s) < (r)->suspects + (r)->suspect_count; (s)++)      \
    if (!(s)->is_settled)
// NOLINTEND(bugprone-macro-parentheses)

#endif
