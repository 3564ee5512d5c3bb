// What the CLI and its engines share while one target is fuzzed: the board, in shared memory, and
// hits, which engines send down a pipe.
#ifndef NF_BOARD_H
#define NF_BOARD_H

#include "harness/base/process.h"
#include "harness/generate/mutate.h"
#include "harness/trial/tally.h"

// The descriptors that an engine is given. The last only where engines share a host.
enum { NF_BOARD_FD = NF_FIRST_FD, NF_HITS_FD, NF_SHARED_HOST_FD };

// One engine's part. Only that engine writes it.
typedef struct {
  _Alignas(64) nf_tally tally;
  nf_pace pace;
  _Atomic bool is_ready;
  nf_error error; // why it gave up
} nf_job;

typedef struct {
  nf_subject subject;
  bool shares_host;
  int jobs;
  int64_t cases; // for each job; 0 for no limit
  _Atomic bool paused;
  _Atomic uint8_t buckets[1 << 16]; // how many hits each has sent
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
