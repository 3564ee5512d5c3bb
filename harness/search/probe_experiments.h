// The calls that show how a target treats one rule.
#ifndef NF_PROBE_EXPERIMENTS_H
#define NF_PROBE_EXPERIMENTS_H

#include "harness/case/case.h"

// As they are for max. For min each is chosen so that it wins and loses in the same way, whether
// the target compares values or magnitudes.
typedef enum {
  NF_NO_VALUE,
  NF_USUAL,
  NF_BETTER,
  NF_NEGATED_WINNER,
  NF_WRONG_SIDE,
  NF_WORST,
  NF_PLUS_ZERO,
  NF_MINUS_ZERO,
  NF_TINY,
  NF_TINIER,
  NF_QUIET,
  NF_PAYLOAD,
  NF_SIGNALLING_NAN
} nf_ingredient;

typedef struct {
  nf_ingredient fill, first, second;
} nf_experiment;

typedef struct {
  const char *rule;
  nf_experiment experiments[2]; // with no fill, the slice is empty
  const char *settings[6];      // as JSON, the strictest first
  const char *otherwise;        // the setting that promises nothing, or NULL for none
} nf_question;

// In the order in which to ask them: each builds on the answers before it.
extern const nf_question nf_questions[];
extern const int nf_question_count;

// `rows` alike, with the two planted values at these positions.
nf_input nf_experiment_input(nf_experiment experiment, nf_spec spec, bool by_magnitude,
                             int64_t first, int64_t second);

#endif
