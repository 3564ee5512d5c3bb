// Lockstep is slower than taking turns where few lanes are active, so each kernel keeps an account
// of what it gains. These rough costs, in quarters of a nanosecond, make that repeatable.
#ifndef NF_COSTS_H
#define NF_COSTS_H

enum {
  // In lockstep.
  NF_COST_OF_WHOLE_STEP = 14,
  NF_COST_OF_MASKED_STEP = 48,
  NF_COST_OF_REGROUPING = 120,
  NF_COST_OF_LANE_ALONE = 80,
  NF_COST_OF_FILLING_FILE = 400,
  // With threads taking turns.
  NF_COST_OF_THREAD_STEP = 1,
  NF_COST_OF_SWITCH = 80,
  // What is remembered of a gain, and forgotten of a loss at each launch.
  NF_MOST_GAIN = 4000000,
  NF_FORGIVEN = 8000,
};

#endif
