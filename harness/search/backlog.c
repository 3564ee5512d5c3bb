#include "harness/search/backlog.h"

#include <unistd.h>

enum { MOST_HITS = 8192 };

static int length_class(const nf_backlog *backlog, const nf_hit *hit) {
  nf_spec spec = nf_recipe_spec(&hit->recipes[hit->count - 1], backlog->limits);
  return (int)nf_min(nf_bit_width(nf_view_length(&spec.view)) / 4, NF_LENGTH_CLASSES - 1);
}

// Lower goes first: a new verdict, then the verdict and length that were minimized least often.
static int priority(const nf_backlog *backlog, const nf_hit *hit) {
  const int *done = backlog->done[hit->failure.verdict.kind][hit->failure.verdict.hazard];
  int total = 0;
  for (int i = 0; i < NF_LENGTH_CLASSES; i++)
    total += done[i];
  return total ? 1 + done[length_class(backlog, hit)] : 0;
}

static int next(const nf_backlog *backlog, int *fewest) {
  int best = 0;
  *fewest = INT32_MAX;
  for (int i = 0; *fewest > 0 && i < backlog->count; i++) {
    int n = priority(backlog, &backlog->hits[i]);
    if (n < *fewest) {
      *fewest = n;
      best = i;
    }
  }
  return best;
}

bool nf_backlog_read(nf_backlog *backlog, int pipe) {
  if (!backlog->hits)
    backlog->hits = nf_alloc(MOST_HITS * sizeof *backlog->hits);
  // When the backlog is full, the pipe fills and the engines wait.
  while (backlog->count < MOST_HITS &&
         read(pipe, &backlog->hits[backlog->count], sizeof(nf_hit)) == sizeof(nf_hit))
    backlog->count++;
  return backlog->count < MOST_HITS;
}

bool nf_backlog_has_unseen(const nf_backlog *backlog) {
  int fewest;
  next(backlog, &fewest);
  return fewest <= 1;
}

nf_hit nf_backlog_take(nf_backlog *backlog) {
  int fewest, which = next(backlog, &fewest);
  nf_hit hit = backlog->hits[which];
  backlog->hits[which] = backlog->hits[--backlog->count];
  // A hit that another call may have caused counts as 1/16, so that it does not stay new for ever.
  if (!hit.was_concurrent || ++backlog->uncertain_hits % 16 == 0)
    backlog
        ->done[hit.failure.verdict.kind][hit.failure.verdict.hazard][length_class(backlog, &hit)]++;
  return hit;
}
