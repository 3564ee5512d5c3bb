// Calls whose inputs are made on the device, and whose results are judged there. A task goes up,
// and an account of each call comes down.
#ifndef NF_TASK_H
#define NF_TASK_H

#include "harness/generate/pattern.h"
#include "reference/slice.h"
#include "reference/view.h"

enum { NF_MOST_SERIES_CALLS = 64, NF_BLOCK_THREADS = 128, NF_WARP_LANES = 32 };
// What outputs and their guards hold before a call.
enum { NF_POISON_BYTE = 0xa5 };

// Calls of one spec, each in a frame of its own.
typedef struct {
  nf_pattern pattern;
  nf_contract contract;
  unsigned outputs; // that are judged
  nf_bits poison;   // around and between the input's elements
  bool bars_nan;
} nf_series;

enum {
  NF_SAW_NAN = 1 << 0,
  NF_SAW_FAILURE = 1 << 1,
  NF_SAW_DOUBT = 1 << 2, // an output that only a search of its whole slice can judge
};

typedef struct {
  uint64_t judged, skipped; // outputs
  // Checksums of the input. The first starts from a secret, so wiped memory does not add up.
  uint64_t painted, read;
  uint64_t seen; // NF_SAW_*
} nf_account;

// Where a part of a slice has the elements that decide it, or -1; and the rank of its best number.
typedef struct {
  int64_t bar;
  int32_t first, last, first_nan, last_nan, signalling;
  int32_t returned; // an element with the bits of the result
} nf_summary;

typedef struct {
  nf_series series; // each number in its contract holds the bits of an element
  nf_format format;
  bool is_max, of_magnitudes, is_scan;
  int64_t rows, length;
  // In elements from `input`, a slice starts at `origin` plus its place in `kept`.
  nf_view kept;
  int64_t origin, step;
  // A warp takes a tile of a slice. With no tiles, a thread takes all of one.
  int64_t tile, tiles;
  // In a frame, in bytes. The slices fill what lies from `solid` to `solid_end`.
  int64_t value, value_end, index, index_end, outputs_end, input, solid, solid_end, frame_bytes;
  int index_size;
  bool has_signed_index;
} nf_task;

// A lane's own memory on the device. Room for a brush to each slice, or a summary to each tile,
// follows.
typedef struct {
  nf_task task;
  nf_account accounts[NF_MOST_SERIES_CALLS];
} nf_desk;

// Each takes the desk and the first frame, and has a row of blocks for each call.
typedef enum {
  NF_PREPARE,
  NF_PAINT_TILES, // or
  NF_PAINT_SLICES,
  NF_SUMMARIZE, // after the target's calls, where there are tiles
  NF_JUDGE,
  NF_STAGE_COUNT
} nf_stage;

static inline const char *nf_stage_name(nf_stage stage) {
  return (const char *const[]){"nf_prepare", "nf_paint_tiles", "nf_paint_slices", "nf_summarize",
                               "nf_judge_results"}[stage];
}

typedef struct {
  nf_stage stage;
  unsigned blocks, calls;
  nf_desk *desk;
  char *frames;
  int64_t desk_bytes, frames_bytes;
} nf_stage_launch;

#endif
