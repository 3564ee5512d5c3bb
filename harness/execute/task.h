// Calls whose inputs are made on the device, and whose results are judged there. A task goes up,
// and a call report of each call comes down.
#ifndef NF_TASK_H
#define NF_TASK_H

#include "harness/case/pattern.h"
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
  int64_t most_members; // of any output
} nf_series;

enum {
  NF_SAW_NAN = 1 << 0,
  NF_SAW_FAILURE = 1 << 1,
  NF_SAW_DOUBT = 1 << 2, // an output that only a search of all its members can judge
  NF_SAW_STRAY = 1 << 3, // a write to a guard
};

typedef struct {
  uint64_t judged, skipped; // outputs
  // Checksums of the inputs. The first starts from a secret, so wiped memory does not add up.
  uint64_t generated, read;
  uint64_t seen; // NF_SAW_*
  // Of the results in which two targets may differ: those that fail, or on which nothing is
  // promised.
  uint64_t digest;
} nf_call_report;

// Which of some members decide their output, or -1; and the rank of their best number.
typedef struct {
  int64_t bar;
  int32_t first, last, first_nan, last_nan, signalling;
  int32_t returned; // one with the bits of the result
} nf_summary;

// In elements, a slice starts at `origin` plus its place in `kept`.
typedef struct {
  nf_view kept;
  int64_t origin, step;
} nf_layout;

// A warp takes so many elements at once. With no tiles, a thread takes them all.
typedef struct {
  int64_t tile, tiles;
} nf_tiling;

// In a frame, in bytes. Its own elements are followed by a pad.
typedef struct {
  int role, size;
  int64_t at, count, end;
} nf_placed_extra;

typedef struct {
  nf_series series;   // each number in its contract holds the bits of an element
  nf_contract padded; // for a window that has padding
  nf_format format;
  nf_set_kind kind;
  nf_set_rules rules;
  bool is_max, of_magnitudes;
  int64_t rows, length, outputs;
  nf_layout x, results;
  int64_t unit, units; // in each slice, as the pattern cuts it
  nf_tiling of_unit, of_members;
  // The suite slices' places say which members matter, so the rest are only read for the checksum.
  bool knows_places;
  bool has_one_background; // and no gaps, so the suite slices go on a filled frame
  // The frames hold the same backgrounds already, with the suite slices of these slices.
  bool moves_suite_slices;
  int64_t earlier_first;
  bool sums_in_tiles; // the slices are added to the checksum as they are summarized
  // In a frame, in bytes. The slices fill what lies from `solid` to `solid_end`.
  int64_t value, value_end, index, index_end, outputs_end, input, solid, solid_end, frame_bytes;
  int extra_count;
  nf_placed_extra extras[NF_MOST_EXTRAS];
  int index_size;
  bool has_signed_index;
} nf_task;

// Fewer members are one thread's; and above a few tiles, a warp merges an output's summaries.
enum { NF_LEAST_TILED = 96, NF_LEAST_TILE = 2048, NF_FEW_TILES = 4 };

static inline bool nf_keeps_slice_rules(const nf_task *t) {
  return t->of_unit.tiles && !t->has_one_background;
}

// Where a slice's outputs are judged together. It has these in the room if it has several tiles.
enum { NF_ROW_WORDS = 10, NF_ROW_PASSES_IN_ALL = 4 };
typedef struct {
  uint64_t words[NF_ROW_WORDS];
} nf_row_totals;

// A call's bytes of room for those; and with a bit for each element that an index may name.
static inline int64_t nf_totals_room(const nf_task *t) {
  return t->of_members.tiles > 1 ? t->rows * (int64_t)sizeof(nf_row_totals) : 0;
}
static inline int64_t nf_row_room(const nf_task *t) {
  return nf_totals_room(t) +
         (t->series.outputs & NF_INDEX_OUTPUT ? (t->rows * t->length + 63) / 64 * 8 : 0);
}

// A lane's own memory on the device. Room for a slice rule to each unit, or a summary to each tile,
// follows.
typedef struct {
  nf_task task;
  _Alignas(16) nf_call_report call_reports[NF_MOST_SERIES_CALLS];
} nf_workspace;

// Each takes the workspace, the first frame and a pass, and has a row of blocks for each call.
typedef enum {
  NF_PREPARE,
  NF_GENERATE_TILES, // or
  NF_GENERATE_UNITS, // or both of
  NF_GENERATE_BACKGROUND,
  NF_MOVE_SUITE_SLICES, // which is all that a task that moves them needs
  NF_GENERATE_EXTRAS,
  // After the target's calls.
  NF_SUMMARIZE_SLICES, // or; where there are tiles
  NF_SUMMARIZE_SETS,   // or
  NF_CLEAR_ROOM,
  NF_JUDGE_SETS, // or one of the rest
  NF_JUDGE_SUITE_SLICES,
  NF_JUDGE_PREFIXES,
  NF_JUDGE_RANKINGS,
  NF_JUDGE_SHARES,
  NF_STAGE_COUNT
} nf_stage;

static inline const char *nf_stage_name(nf_stage stage) {
  return (const char *const[]){"nf_prepare",
                               "nf_generate_tiles",
                               "nf_generate_units",
                               "nf_generate_background",
                               "nf_move_suite_slices",
                               "nf_generate_extras",
                               "nf_summarize_slices",
                               "nf_summarize_sets",
                               "nf_clear_room",
                               "nf_judge_sets",
                               "nf_judge_suite_slices",
                               "nf_judge_prefixes",
                               "nf_judge_rankings",
                               "nf_judge_shares"}[stage];
}

typedef struct {
  nf_stage stage;
  unsigned blocks, calls;
  nf_workspace *workspace;
  char *frames;
  int64_t workspace_bytes, frames_bytes;
  int pass;
} nf_stage_launch;

#endif
