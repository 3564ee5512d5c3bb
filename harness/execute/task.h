// What the host and the device's judge share. The host uploads a task that describes some calls;
// the device generates their inputs, judges their outputs, and writes a report for each call.
#ifndef NF_TASK_H
#define NF_TASK_H

#include "harness/case/pattern.h"
#include "reference/verdict.h"
#include "reference/view.h"

enum { NF_MOST_SERIES_CALLS = 64, NF_BLOCK_THREADS = 128, NF_WARP_LANES = 32 };

// Calls of one op, dtype and shape. Each has a frame: memory for its outputs and inputs.
typedef struct {
  nf_pattern pattern;
  nf_contract contract;
  unsigned outputs; // that are judged
  nf_bits poison;   // around and between the input's elements
  bool bars_nan;
  int64_t most_members; // the most input elements that any one output is computed from
} nf_series;

enum {
  NF_SAW_NAN = 1 << 0,
  NF_SAW_FAILURE = 1 << 1,
  NF_SAW_UNDECIDED = 1 << 2, // an output that the device cannot judge, and leaves to the CPU
  NF_SAW_GUARD_WRITE = 1 << 3,
};

typedef struct {
  // Outputs. For arithmetic, the rules are those from NF_SKIP_RULES on.
  uint64_t judged, skipped[NF_SKIP_RULES];
  // Checksums of the inputs. `generated` starts from a secret, so zeroed memory does not match.
  uint64_t generated, read;
  uint64_t seen; // NF_SAW_*
  // A hash of the results in which two targets may differ: those that fail, and those that the
  // contract leaves open.
  uint64_t digest;
} nf_call_report;

// The positions of the elements that decide an output, or -1; and the rank of the best number.
typedef struct {
  int64_t best_rank;
  int32_t first, last, first_nan, last_nan, signalling;
  int32_t returned; // an element with the same bits as the result
} nf_summary;

// In elements, a slice starts at `origin` plus its offset in `kept`, the axes that are not reduced.
typedef struct {
  nf_view kept;
  int64_t origin, step;
} nf_layout;

// Each warp takes one tile of `tile` elements. With no tiles, one thread takes all elements.
typedef struct {
  int64_t tile, tiles;
} nf_tiling;

// An op's extra input. `at` and `end` are byte offsets in a frame; padding follows its elements.
typedef struct {
  int role, size;
  int64_t at, count, end;
} nf_placed_extra;

typedef struct {
  nf_series series;
  nf_contract padded; // for a window that has padding
  nf_format format;
  nf_set_kind kind;
  nf_set_rules rules;
  bool is_max, of_magnitudes;
  int64_t rows, length, outputs;
  nf_layout x, results;
  int64_t unit, units; // a slice is generated in `units` parts of `unit` elements
  nf_tiling of_unit, of_members;
  // The planted values' positions say which elements matter; the input is only checksummed.
  bool knows_positions;
  bool has_one_background; // and no gaps, so one fill writes the background of all slices
  // The frames already hold this background, with the values planted from slice `earlier_first` on.
  bool moves_suite_slices;
  int64_t earlier_first;
  bool sums_in_tiles; // the slices are added to the checksum as they are summarized
  // Byte offsets in a frame. If the input has no gaps, it lies from `dense` to `dense_end`.
  int64_t value, value_end, index, index_end, outputs_end, input, dense, dense_end, frame_bytes;
  int extra_count;
  nf_placed_extra extras[NF_MOST_EXTRAS];
  int index_size;
  bool has_signed_index;
} nf_task;

// A set below NF_LEAST_TILED goes to one thread; one above NF_FEW_TILES is merged by a warp.
enum { NF_LEAST_TILED = 96, NF_LEAST_TILE = 2048, NF_FEW_TILES = 4 };

static inline bool nf_keeps_slice_rules(const nf_task *t) {
  return t->of_unit.tiles && !t->has_one_background;
}

// The running totals of a sort's or a softmax's slice; in scratch memory if it has several tiles.
enum { NF_ROW_WORDS = 10, NF_ROW_PASSES_IN_ALL = 4 };
typedef struct {
  uint64_t words[NF_ROW_WORDS];
} nf_row_totals;

// A call's scratch bytes: for the totals alone; and with a bit for each element, to check indices.
static inline int64_t nf_totals_scratch(const nf_task *t) {
  return t->of_members.tiles > 1 ? t->rows * (int64_t)sizeof(nf_row_totals) : 0;
}
static inline int64_t nf_row_scratch(const nf_task *t) {
  return nf_totals_scratch(t) +
         (t->series.outputs & NF_INDEX_OUTPUT ? (t->rows * t->length + 63) / 64 * 8 : 0);
}

// A channel's device memory. Scratch memory for slice rules, summaries or totals follows it.
typedef struct {
  nf_task task;
  _Alignas(16) nf_call_report call_reports[NF_MOST_SERIES_CALLS];
} nf_workspace;

// The kernels. Each takes the workspace, the first frame and a pass; blockIdx.y is the call.
typedef enum {
  NF_PREPARE,
  NF_GENERATE_TILES, // this, or NF_GENERATE_UNITS, or the two after that
  NF_GENERATE_UNITS,
  NF_GENERATE_BACKGROUND,
  NF_MOVE_SUITE_SLICES, // the only one needed when the background is already there
  NF_GENERATE_EXTRAS,
  NF_GENERATE_INPUTS, // all that a call with a signature needs; its workspace is an nf_input_task
  // After the target's calls.
  NF_SUMMARIZE_SLICES, // this, NF_SUMMARIZE_SETS or NF_CLEAR_SCRATCH, if any is needed
  NF_SUMMARIZE_SETS,
  NF_CLEAR_SCRATCH,
  NF_JUDGE_SETS, // this or one of those below
  NF_JUDGE_SUITE_SLICES,
  NF_JUDGE_PREFIXES,
  NF_JUDGE_RANKINGS,
  NF_JUDGE_SHARES,
  NF_STAGE_COUNT
} nf_stage;

static inline const char *nf_stage_name(nf_stage stage) {
  return (const char *const[]){
      "nf_prepare",           "nf_generate_tiles",  "nf_generate_units",  "nf_generate_background",
      "nf_move_suite_slices", "nf_generate_extras", "nf_generate_inputs", "nf_summarize_slices",
      "nf_summarize_sets",    "nf_clear_scratch",   "nf_judge_sets",      "nf_judge_suite_slices",
      "nf_judge_prefixes",    "nf_judge_rankings",  "nf_judge_shares"}[stage];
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
