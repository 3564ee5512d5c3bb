// What the CLI and its engines share while one target is fuzzed: the board, in shared memory, and
// hits, which engines send down a pipe.
#ifndef NF_BOARD_H
#define NF_BOARD_H

#include "harness/base/process.h"
#include "harness/generate/mutate.h"
#include "harness/trial/tally.h"

// The descriptors that an engine is given. The last only where engines share a host.
enum { NF_BOARD_FD = NF_FIRST_FD, NF_HITS_FD, NF_SHARED_HOST_FD };

// What guides the search, beside chance.
enum { NF_FEEDBACK_EDGES = 1 << 0, NF_FEEDBACK_LAUNCHES = 1 << 1 };

// The feedback map, which is the same for every engine.
enum { NF_MAP_ALWAYS = NF_EDGE_BYTES, NF_MAP_LAUNCHES, NF_MAP_BYTES = 2 * NF_EDGE_BYTES };

// The recipes that first reached some part of the map, in any engine or an earlier run.
typedef struct {
  _Atomic int count;
  int loaded; // the first ones, which came from the campaign folder
  _Atomic uint8_t reached[NF_MAP_BYTES];
  struct {
    _Atomic bool is_written;
    int job; // that found it, or -1
    nf_recipe recipe;
  } entries[2 * NF_MAP_BYTES];
} nf_queue;

// One engine's part. Only that engine writes it.
typedef struct {
  _Alignas(64) nf_tally tally;
  nf_pace pace;
  _Atomic bool is_ready, is_done;
  int queue_read;   // how far it has read the queue
  int64_t imported; // recipes that it took from others
  int64_t reused;   // cases that kept a shape, because a new one is dear
  nf_error error;   // why it gave up
} nf_job;

typedef struct {
  nf_subject subject;
  bool shares_host;
  int jobs;
  int64_t cases; // for each job; 0 for no limit
  unsigned feedback;
  _Atomic int paused; // how many engines are to wait, from the first on
  nf_queue queue;
  _Atomic uint8_t launch_shapes[1 << 16]; // 1 for each hash that was seen
  _Atomic uint8_t buckets[1 << 16];       // how many hits each has sent
  nf_job job[NF_MAX_LANES];
} nf_board;

typedef struct {
  nf_recipe recipes[NF_MAX_BEFORE + 1]; // the last one failed
  int count;
  nf_failure failure;
  bool had_company;
  double time; // on the monotonic clock
  char message[NF_MESSAGE_BYTES];
} nf_hit;

_Static_assert(sizeof(nf_hit) <= PIPE_BUF, "hits from several engines must not interleave");

#endif
