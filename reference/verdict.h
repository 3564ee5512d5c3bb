// Whether a result is among those that the contract allows for a slice.
#ifndef NF_VERDICT_H
#define NF_VERDICT_H

#include "reference/expected.h"

// Users store the names of these: add to the list, never rename.
typedef enum {
  NF_PASS,
  NF_NAN_DROPPED,
  NF_NAN_RETURNED,
  NF_WRONG_VALUE,
  NF_ZERO_SIGN,
  NF_NAN_BITS,
  NF_WRONG_INDEX,
  NF_WRONG_TIE,
  NF_INDEX_OUT_OF_RANGE,
  NF_VALUE_INDEX_MISMATCH,
  NF_VALUE_NOT_IN_SLICE,
  NF_NOT_EXTREME,
  // No single result shows these: whoever makes the call reports them.
  NF_UNSTABLE,
  NF_UNWRITTEN_OUTPUT,
  NF_WRITE_OUTSIDE,
  NF_INPUT_CHANGED,
  NF_CRASH,
  NF_HANG,
  NF_CALL_ERROR,
  NF_LEAK,
  NF_DIFFERS,
  // These are for results that are not the best of a slice.
  NF_DUPLICATE_INDEX,
  NF_WRONG_ORDER,
  NF_INACCURATE,
  // The CPU runner sees these, whatever the result.
  NF_RACE,
  NF_READ_OUTSIDE,
  NF_CHECK_FAILED,
  NF_KIND_COUNT
} nf_kind;

static inline bool nf_is_notice(nf_kind kind) { return kind == NF_RACE || kind == NF_READ_OUTSIDE; }
// Whether it comes with a message, whose places tell one such failure from another.
static inline bool nf_kind_has_cause(nf_kind kind) {
  return kind == NF_CRASH || kind == NF_CALL_ERROR || nf_is_notice(kind);
}

typedef struct {
  const char *name;
  const char *rule; // what was broken, as a sentence
} nf_kind_text;

extern const nf_kind_text nf_kinds[NF_KIND_COUNT];

// What outputs and their guards hold before a call. A narrow result may equal the first by chance,
// so such a call is made again with the second.
enum { NF_POISON_BYTE = 0xa5, NF_SECOND_POISON_BYTE = 0x5a };

// The part that the op does not return is ignored.
typedef struct {
  nf_bits value;
  int64_t index;
} nf_result;

typedef struct {
  nf_kind kind;
  bool hazard; // the contract is silent; otherwise it is violated
} nf_verdict;

static inline bool nf_same_verdict(nf_verdict a, nf_verdict b) {
  return a.kind == b.kind && a.hazard == b.hazard;
}
static inline const char *nf_severity(nf_verdict v) { return v.hazard ? "hazard" : "violation"; }

// The rules under which an output is skipped: it must still be written, and be plausible.
typedef enum {
  NF_SKIP_SIGNALLING,
  NF_SKIP_NAN,
  NF_SKIP_EMPTY,
  NF_SKIP_LOWEST_INTEGER,
  NF_SKIP_RULES, // of the ops that compare
  NF_SKIP_UNDEFINED = NF_SKIP_RULES,
  NF_SKIP_DECLINED,
  NF_SKIP_SENSITIVE,
  NF_ALL_SKIP_RULES
} nf_skip_rule;
extern const char *const nf_skip_reasons[NF_ALL_SKIP_RULES];

static inline bool nf_is_covered(const nf_expected *e) {
  return e->by != NF_BY_NOTHING && e->by != NF_BY_SIGNALLING;
}
// For a slice that is not covered.
static inline nf_skip_rule nf_skip_rule_of(const nf_expected *e) {
  return e->by == NF_BY_SIGNALLING ? NF_SKIP_SIGNALLING
         : e->first_nan >= 0       ? NF_SKIP_NAN
                                   : NF_SKIP_EMPTY;
}
static inline nf_skip_rule nf_skip_rule_of_rows(const nf_contract *c) {
  return c->nan == NF_NAN_NOT_ALLOWED ? NF_SKIP_NAN : NF_SKIP_SIGNALLING;
}
// A quick test that every result which was never written passes. `outputs` are the parts to test.
static inline bool nf_may_be_poison(unsigned outputs, nf_result got) {
  return (outputs & NF_VALUE_OUTPUT && (uint8_t)got.value == NF_POISON_BYTE) ||
         (outputs & NF_INDEX_OUTPUT && (uint8_t)got.index == NF_POISON_BYTE);
}
// The parts of a result that are not fixed.
static inline unsigned nf_open_outputs(const nf_slice *s, const nf_expected *e) {
  return s->outputs &
         ((e->has_value ? 0U : NF_VALUE_OUTPUT) | (e->has_index ? 0U : NF_INDEX_OUTPUT));
}

// Whether returning `value` counts as returning `element`.
bool nf_stands_for(const nf_slice *s, nf_bits value, nf_bits element);

// `e` is nf_reduce(s).
nf_verdict nf_judge(const nf_slice *s, const nf_expected *e, nf_result got);

// Whether two results for one slice differ where the contract is silent.
bool nf_is_unstable(const nf_slice *s, const nf_expected *e, nf_result a, nf_result b);

// Whether two targets' results differ in a way that the contract does not expressly allow.
bool nf_differs(const nf_slice *s, const nf_expected *e, nf_result a, nf_result b,
                const nf_verdict verdicts[2]);

#endif
