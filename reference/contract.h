// What a reduction promises, as data. A zeroed contract promises only the true extreme of a
// slice of numbers. docs/contracts.md describes each rule.
#ifndef NF_CONTRACT_H
#define NF_CONTRACT_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
  NF_NAN_UNSPECIFIED,
  NF_NAN_PROPAGATE,
  NF_NAN_SKIP,
  NF_NAN_FIRST_OPERAND, // not associative, so judged only up to length 2
  NF_NAN_NOT_ALLOWED,
} nf_nan_rule;

typedef enum { NF_TIES_ANY, NF_TIES_FIRST, NF_TIES_LAST } nf_tie_rule;

typedef enum {
  NF_ZEROS_EITHER,  // they tie, and either sign may be returned
  NF_ZEROS_EQUAL,   // they tie, and the one that the tie rule picks is returned
  NF_ZEROS_ORDERED, // -0 is below +0
} nf_zero_rule;

typedef enum {
  NF_SUBNORMALS_KEPT,
  NF_SUBNORMALS_MAY_FLUSH,
  NF_SUBNORMALS_MAY_FLUSH_F32
} nf_subnormal_rule;

typedef enum {
  NF_NAN_BITS_ANY,
  NF_NAN_BITS_QUIET,
  NF_NAN_BITS_CANONICAL, // CUDA's: every bit but the sign
  NF_NAN_BITS_INPUT,     // those of the chosen element
} nf_nan_bits_rule;

typedef enum { NF_SIGNALLING_AS_QUIET, NF_SIGNALLING_UNSPECIFIED } nf_signalling_rule;

// A value named so that one contract serves every dtype and both directions.
typedef struct {
  enum {
    NF_CONSTANT_NONE,
    NF_CONSTANT_NUMBER,
    NF_CONSTANT_NAN,
    NF_CONSTANT_LOSING_INF,    // -inf for max, +inf for min
    NF_CONSTANT_LOSING_FINITE, // the lowest finite value for max, the largest for min
  } kind;
  double number;
} nf_constant;

// The result for a slice with nothing to choose from. What is not set is unspecified.
typedef struct {
  nf_constant value;
  bool has_index;
  int64_t index; // as returned: the index base is not added
} nf_fallback;

// A family's own rule. Its first word is the default.
typedef struct {
  const char *key;
  const char *words[8];
  int slot; // in a contract's `rules`; it is given one at the start
} nf_rule;
enum { NF_MOST_RULES = 48 };

// What is not set is for the family to derive.
typedef struct {
  bool is_set;
  double amount;
} nf_tolerance;

typedef struct {
  char name[64];
  nf_nan_rule nan;
  nf_fallback all_nan; // where NaN is skipped
  nf_fallback empty;
  nf_tie_rule ties;
  nf_tie_rule nan_ties;
  nf_zero_rule zeros;
  nf_subnormal_rule subnormals;
  nf_nan_bits_rule nan_bits;
  nf_signalling_rule signalling;
  nf_constant initial; // takes part in every slice
  bool by_magnitude;
  int index_base;
  uint8_t rules[NF_MOST_RULES]; // the number of each one's word
  nf_tolerance rtol, atol;
} nf_contract;

static inline int nf_setting(const nf_contract *c, const nf_rule *rule) {
  return c->rules[rule->slot];
}

// Whether the rule `accuracy` is "unspecified".
bool nf_leaves_accuracy_open(const nf_contract *c);

extern const nf_contract nf_presets[];
extern const int nf_preset_count;

#endif
