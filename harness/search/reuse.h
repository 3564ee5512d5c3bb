// Guesses from timings whether a target compiles for each new shape, and so how long a shape should
// be kept. A busy machine looks the same at first, but it also slows calls with a shape that is not
// new.
#ifndef NF_REUSE_H
#define NF_REUSE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uint64_t shapes[1024]; // hashes of some that have been run
  double first, spent;   // seconds for the current shape's first call, and for its others
  int count;             // of those others
  int trust;             // how often the guess has held, less how often it has not
  double share;          // of recent calls, those that kept a shape
} nf_reuse;

// After a call with a shape of the engine's choice. Whether to make another with that shape.
bool nf_reuse_begins(nf_reuse *reuse, uint64_t shape, double seconds, double usual_seconds);
// After each such other call. Whether to make one more.
bool nf_reuse_goes_on(nf_reuse *reuse, double seconds);
static inline bool nf_shapes_are_dear(const nf_reuse *reuse) { return reuse->share > 0.5; }

#endif
