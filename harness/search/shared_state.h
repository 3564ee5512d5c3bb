// What the CLI and its engines (fuzzing processes) share while one target is fuzzed: a struct in
// shared memory, and hits, which are failures that engines send down a pipe.
#ifndef NF_SHARED_STATE_H
#define NF_SHARED_STATE_H

#include "harness/base/process.h"
#include "harness/case/mutate.h"
#include "harness/execute/tally.h"
#include "harness/search/avoid.h"

// The descriptors that an engine is given. NF_SHARED_WORKER_FD and the next lead to the GPU worker
// processes that engines share, one for each target of a diff.
enum { NF_SHARED_STATE_FD = NF_FIRST_FD, NF_HITS_FD, NF_SHARED_WORKER_FD };

// What guides the search, beside chance.
enum {
  NF_FEEDBACK_EDGES = 1 << 0,
  NF_FEEDBACK_LAUNCHES = 1 << 1,
  NF_FEEDBACK_COMPARISONS = 1 << 2
};

// The feedback map, which is the same for every engine.
enum { NF_MAP_ALWAYS = NF_EDGE_BYTES, NF_MAP_LAUNCHES, NF_MAP_BYTES = 2 * NF_EDGE_BYTES };

enum { NF_LOADED = -1, NF_EARLIER = -2 };

// The recipes that first reached some part of the map, in any engine or an earlier run.
typedef struct {
  _Atomic int count, discoveries;
  _Atomic uint8_t reached[NF_MAP_BYTES];
  struct {
    _Atomic bool is_written;
    int job; // that found it since the engines last started; or NF_LOADED or NF_EARLIER
    nf_recipe recipe;
  } entries[2 * NF_MAP_BYTES];
} nf_queue;

// One engine's part. Only that engine writes it.
typedef struct {
  _Alignas(64) nf_tally tally;
  nf_pace pace;
  _Atomic bool is_ready, is_done;
  bool has_opened;
  int opening_cases;
  int queue_read;   // how far it has read the queue
  int64_t imported; // recipes that it took from others
  int64_t reused;   // cases that kept a shape, because a new one is costly
  int64_t avoided;  // cases that were not run, because they are like those that crash or hang
  nf_avoidance avoidance;
  _Atomic double overdue_at;   // when its call will have taken suspiciously long; 0 between calls
  double busy, in_leak_checks; // seconds
  nf_error error;              // why it gave up
} nf_job;

typedef struct {
  nf_job job[NF_MAX_CHANNELS];
  nf_setup setup;
  int jobs, gpus;
  int64_t cases; // for each job; 0 for no limit
  unsigned feedback;
  uint32_t seed;
  _Atomic bool has_hang;          // a hang has been reported, so calls get a short timeout
  _Atomic bool uses_full_timeout; // a call that looked like a hang was only slow
  _Atomic int paused;             // engines with a number below this wait
  // While the run would pass only because its failures are known, every hit must be examined by
  // this time on nf_now()'s clock. Otherwise it is 0.
  _Atomic double examine_by;
  _Atomic int waiting, most_waiting; // hits that have been sent and not yet examined
  _Atomic bool wants_more;           // send hits even if their bucket is full
  nf_queue queue;
  _Atomic uint8_t launch_shapes[1 << 16]; // 1 for each hash that was seen
  _Atomic int launch_count;
  _Atomic uint8_t buckets[1 << 16]; // hits sent, for each hash of a kind of failure
} nf_shared_state;

typedef struct {
  nf_recipe recipes[NF_MAX_BEFORE + 1]; // the last one failed
  int count, calls;
  nf_failure failure;
  bool was_concurrent;
  double time; // on the monotonic clock
  char message[NF_MESSAGE_BYTES];
} nf_hit;

_Static_assert(sizeof(nf_hit) <= PIPE_BUF, "hits from several engines must not interleave");

#endif
