// Learns which cases crash or hang a target. Once those take much of the time, cases like them
// are passed over, so that the search for wrong results goes on.
#ifndef NF_AVOID_H
#define NF_AVOID_H

#include "harness/case/case.h"

enum { NF_FEATURES = 8, NF_FEATURE_VALUES = 128 };

typedef struct {
  double lost;  // seconds, in crashes and hangs
  int in_a_row; // cases avoided
  bool has_features;
  uint8_t features[NF_FEATURES]; // of the case that is being run
  struct {
    uint32_t runs, fatal;
  } seen[NF_FEATURES][NF_FEATURE_VALUES];
} nf_avoidance;

// Whether to skip a case; `busy` is the seconds so far. If not, run it and note how it ended.
bool nf_avoids(nf_avoidance *avoidance, const nf_spec *spec, const void *slices, double busy);
void nf_avoidance_note(nf_avoidance *avoidance, bool was_fatal, double seconds);

#endif
