// Hits (failures that engines report) that wait to be minimized. Those least like the ones already
// done go first, so that a common fault does not keep a rare one waiting.
#ifndef NF_BACKLOG_H
#define NF_BACKLOG_H

#include "harness/search/shared_state.h"

enum { NF_LENGTH_CLASSES = 8 };

typedef struct {
  const nf_limits *limits;
  nf_hit *hits;
  int count, uncertain_hits;
  int done[NF_KIND_COUNT][2][NF_LENGTH_CLASSES]; // by kind, severity and length
} nf_backlog;

// Reads all the hits that are in the pipe, which must not block. False once the backlog is full.
bool nf_backlog_read(nf_backlog *backlog, int pipe);
// Whether a waiting hit has a verdict and length that no hit taken so far had.
bool nf_backlog_has_unseen(const nf_backlog *backlog);
// The backlog must not be empty.
nf_hit nf_backlog_take(nf_backlog *backlog);

#endif
