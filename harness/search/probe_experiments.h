// The calls that show how a target treats one rule.
#ifndef NF_PROBE_EXPERIMENTS_H
#define NF_PROBE_EXPERIMENTS_H

#include "harness/case/case.h"

// The values in an experiment, named as for max. For min, each is chosen so that it wins and loses
// in the same way, whether the target compares values or magnitudes.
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
} nf_probe_value;

typedef struct {
  nf_probe_value fill, first, second;
} nf_experiment;

typedef struct {
  const char *rule;
  nf_experiment experiments[2]; // with no fill, the slice is empty
  const char *settings[6];      // as JSON, the strictest first
  const char *otherwise;        // the setting that promises nothing, or NULL for none
} nf_rule_probe;

// In the order in which to run them, since each builds on the settings found before it.
extern const nf_rule_probe nf_rule_probes[];
extern const int nf_rule_probe_count;

// An input whose rows all hold the experiment's fill, with its two values at `first` and `second`.
nf_input nf_experiment_input(nf_experiment experiment, nf_spec spec, bool by_magnitude,
                             int64_t first, int64_t second);

#endif
