// Which calls of a search or a suite are checked for races: a share of those of each size, and each
// that does something that no checked call has done.
#ifndef NF_RACE_SAMPLE_H
#define NF_RACE_SAMPLE_H

#include "harness/execute/protocol.h"

enum { NF_SAMPLED_SHAPES = 1 << 13 };

typedef struct {
  uint8_t calls_by_size[33];
  uint8_t edges[NF_EDGE_BYTES];
  struct {
    uint32_t launches;
    uint8_t calls;
  } shapes[NF_SAMPLED_SHAPES]; // one that is pushed out counts as new again
} nf_race_sample;

// Asked before a call.
bool nf_is_sampled_for_races(nf_race_sample *sample, const nf_spec *spec);
// Told of each call. True if it took a new branch, or is one of the first with its launch shapes.
bool nf_note_for_races(nf_race_sample *sample, const nf_spec *spec, const nf_reply *reply);

#endif
