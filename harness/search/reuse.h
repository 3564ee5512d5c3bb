// Guesses from timings whether a target compiles for each new shape, and so how long to keep a
// shape. A busy machine looks the same at first, but it also slows calls with a known shape.
#ifndef NF_REUSE_H
#define NF_REUSE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uint64_t shapes[1024]; // hashes of some shapes that have been run
  double first, spent;   // seconds for the current shape's first call, and for its others
  int count;             // of those other calls
  int trust;             // how often the guess has held, less how often it has not
  double share;          // the fraction of recent calls that reused a shape
} nf_reuse;

// Call after a case whose shape the mutator chose. Returns whether to run that shape again.
bool nf_reuse_begins(nf_reuse *reuse, uint64_t shape, double seconds, double usual_seconds);
// Call after each such further case. Returns whether to run one more.
bool nf_reuse_goes_on(nf_reuse *reuse, double seconds);
static inline bool nf_shapes_are_costly(const nf_reuse *reuse) { return reuse->share > 0.5; }

#endif
