// What the runner sees go wrong in a call that it lets go on: races, and reads outside a tensor.
#ifndef NF_PTX_NOTICES_H
#define NF_PTX_NOTICES_H

#include "device.h"

// One of the two accesses of a race.
typedef struct {
  const nf_line *place; // of a thread's
  const char *who;      // for any other: "the host", "a copy"
  uintptr_t caller;     // and its place in the host's code
  u32 thread;
  bool is_read;
} nf_party;

typedef enum { NF_SAME_BLOCK, NF_OTHER_BLOCK, NF_OTHER_LAUNCH } nf_distance;

typedef struct {
  nf_party write, other;
  nf_distance distance;
  bool is_shared;
  bool is_with_atomic; // the write is one, and the other access is a plain read
  const char *hint;    // at the cause, or NULL
} nf_conflict;

void nf_notices_begin(const nf_watch *asked);
void nf_notice_conflict(nf_conflict conflict);
// A plain read on this line starts a loop around an atomic, so the two are no race.
void nf_notice_retry_loop(const nf_line *place);
void nf_notice_divergence(const nf_line *barrier, const nf_line *other);
// `what` says where the read went.
void nf_notice_read(nf_party reader, const char *what);
// Describes what has been noted since the last time, and stops the runner if it is to.
void nf_notices_settle(void);

#endif
