// The shared memory through which clients call a worker.
//
// It starts with an nf_worker_memory. Each client then has a channel, which holds one frame: the
// outputs and the inputs of its call, with guards around them. The worker process owns the target
// and the GPU. A supervisor process starts the worker, times its calls, and answers for it when it
// dies, so a client always gets a reply.
#ifndef NF_PROTOCOL_H
#define NF_PROTOCOL_H

#include "harness/base/error.h"
#include "harness/execute/input_task.h"
#include "harness/execute/task.h"
#include "harness/runner/runner.h"
#include "harness/runner/trace/query.h"
#include "harness/target/setup.h"
#include "reference/verdict.h"

#include <stdatomic.h>

enum { NF_MAX_CHANNELS = 64, NF_EDGE_BYTES = 2048, NF_MESSAGE_BYTES = 2048 };
// A comparison in the source has a bit for each outcome, and one for a launch of its kernel.
enum { NF_MOST_COMPARISONS = 1024, NF_WAS_LAUNCHED = 1 << 4 };

// Byte offsets in a frame: the outputs, the extras (an op's other inputs), and the input x. Each
// index, and each value whose type the user chooses, has room for 8 bytes. With named sizes, only
// `outputs_end` and `size` are set, and the inputs lie between them.
typedef struct {
  int64_t value, index, outputs_end, extras[NF_MOST_EXTRAS], input_pad, input, size;
  int64_t values, indices; // how many
} nf_frame;

enum { NF_GUARD_BYTES = 256, NF_PAD_BYTES = 1024 };
nf_frame nf_frame_of(const nf_spec *spec);

// The call's arguments, with the place of each tensor in its frame.
void nf_place_arguments(const nf_spec *spec, const nf_worker_setup *worker,
                        nf_arguments *arguments);

typedef enum {
  NF_ENDED_OK,
  NF_ENDED_UNSUPPORTED,
  NF_ENDED_OUT_OF_MEMORY,
  NF_ENDED_ERROR,
  NF_ENDED_CRASH,
  NF_ENDED_HANG,
  NF_ENDED_UNMODELLED, // by the CPU runner
  NF_ENDED_LOST,       // the worker was killed, or ended outside the target: no fault of the call's
  NF_ENDED_MISUSED,    // the target does not do the op that the user named, or lacks a function
  NF_ENDED_TOO_SLOW,   // past the request's `most_seconds`
} nf_ending;

// A counter that one side raises and the other waits on.
typedef struct {
  _Alignas(64) _Atomic uint32_t count;
  _Atomic uint32_t sleeping;
} nf_signal;

void nf_signal_set(nf_signal *signal, uint32_t count);
void nf_signal_raise(nf_signal *signal);
// Waits while the count is `old`, for about `seconds` at most. True if it changed.
bool nf_signal_wait(nf_signal *signal, uint32_t old, double seconds);

typedef struct {
  nf_spec spec;
  bool fresh;       // make the call in a worker that has made no other
  bool check_input; // on a GPU this costs a second transfer
  double timeout;   // seconds; 0 for the setup's
  bool measures_memory;
  int timed_calls;        // for a benchmark, on a GPU
  bool has_second_poison; // the outputs hold NF_SECOND_POISON_BYTE
  nf_dtype target_dtype;  // for a helper: what T is in the call of the target
  bool times_copy;        // time a copy of half of the frame, instead of the target
  // If not 0, the device generates this many calls from the mailbox's series, a frame for each.
  int series_calls;
  bool overlaps;      // the calls are queued without waiting for each other
  bool wants_results; // download the outputs, even if the device finds them right
  uint64_t secret;    // the value that each call report's checksum starts from
  // These are for the CPU runner.
  double most_seconds; // if not 0, a call that is still making progress by then is given up
  bool checks_races;
  bool allows_lockstep; // on the CPU runner, unless races are checked
  bool wants_diagnosis; // put the places of its notices in nf_worker_memory's `answer`
  bool wants_trace;     // and trace it, to answer the `question` there
  bool is_symbolic;     // run it on symbols, and leave the result at nf_symbolic_result_in
} nf_request;

enum { NF_HEAP, NF_RSS, NF_ON_DEVICE, NF_MEMORY_KINDS };

// A race or a read outside a tensor, which the CPU runner saw in a call that went on.
enum { NF_MOST_NOTICES = 6 };
typedef struct {
  int count;
  struct {
    nf_kind kind;
    char text[400];
  } items[NF_MOST_NOTICES];
} nf_notices;

typedef struct {
  nf_ending ending;
  unsigned outputs; // that a Python function gave; otherwise 0
  bool input_changed;
  bool is_wide, uses_tf32; // as in nf_worker_setup, where the worker has seen it
  bool is_borrowed;        // a solution's results were computed by PyTorch's own ops
  bool was_concurrent;     // other channels had calls in flight when the worker died
  char message[NF_MESSAGE_BYTES];
  uint32_t launches;    // a hash of the kernels launched and their rough shapes; 0 if none was seen
  uint32_t grids;       // and of their exact grids
  uint32_t grid_height; // the most blocks along y or z
  double seconds;       // in the target; of timed calls, the median
  bool timed_by_wall;   // device events did not see the work
  int64_t memory[NF_MEMORY_KINDS]; // bytes in use, where the request asks
  uint8_t edges[NF_EDGE_BYTES];
  nf_notices notices;
  bool knows_device; // the target has asked how many multiprocessors the CPU runner has
  int comparison_count;
  uint8_t comparisons[NF_MOST_COMPARISONS];
} nf_reply;

// Whether a call's input still had, after the call, the checksum that it was generated with.
bool nf_checksums_match(const nf_call_report *call_report, const nf_request *request);
// Whether the device found all of a call's results right. If it did not, the worker downloads them
// to the channel.
bool nf_call_report_is_clean(const nf_call_report *call_report, const nf_request *request);

typedef struct {
  nf_signal asked, answered; // a call is open while they differ
  nf_request request;
  union {
    nf_series series;
    nf_input_task inputs; // for an op that does arithmetic
  };
  nf_call_report call_reports[NF_MOST_SERIES_CALLS];
  int64_t pinned_bytes; // of the channel, by the worker that gave the last answer
  // For the supervisor.
  _Alignas(64) _Atomic uint32_t begun; // the last call that the worker took up
  _Atomic uint32_t in_target;          // the target is running: the clock runs
  _Atomic uint32_t heartbeat; // the runner's blocks, or Triton's builds; each resets the clock
  _Atomic uint32_t waits_for_others;
  bool is_too_slow;
  _Atomic uint32_t has_replied; // the worker filled in the reply before it exited
  nf_reply reply;
} nf_mailbox;

typedef enum { NF_WORKER_STARTING, NF_WORKER_READY, NF_WORKER_BROKEN } nf_worker_state;

typedef struct {
  nf_worker_setup setup;
  int channels;
  _Atomic nf_worker_state state;
  nf_error error;            // why it is broken
  uint64_t crash_offsets[2]; // in the module, where the worker has just crashed
  nf_signal doorbell; // raised with each call, for a worker that serves all channels in one thread
  nf_mailbox mailboxes[NF_MAX_CHANNELS];
  nf_trace_query question;
  char answer[NF_ANSWER_BYTES]; // a diagnosis as JSON, or empty
} nf_worker_memory;

// Channels lie far apart in a sparse file: only the pages that calls touch take memory.
int64_t nf_channel_bytes(const nf_worker_setup *setup);
int64_t nf_channel_offset(const nf_worker_setup *setup, int channel);
// NULL on failure.
void *nf_map_shared(int fd, int64_t offset, int64_t bytes, nf_error *error);
// A nameless, zeroed file of that size; -1 on failure.
int nf_create_shared(int64_t bytes, nf_error *error);

#endif
