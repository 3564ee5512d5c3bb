#include "harness/execute/measure.h"

#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

__attribute__((weak)) size_t __sanitizer_get_current_allocated_bytes(void);

int64_t nf_rss_bytes(pid_t pid) {
  char path[64];
  long long resident = 0, shared = 0;
  snprintf(path, sizeof path, "/proc/%d/statm", (int)pid);
  FILE *in = fopen(path, "re");
  const bool ok = in && fscanf(in, "%*s %lld %lld", &resident, &shared) == 2;
  if (in)
    fclose(in);
  return ok ? (resident - shared) * sysconf(_SC_PAGESIZE) : 0;
}

void nf_measure_memory(const nf_device *device, int64_t memory[NF_MEMORY_KINDS]) {
  memory[NF_ON_DEVICE] = device->bytes_in_use ? device->bytes_in_use() : 0;
  if (__sanitizer_get_current_allocated_bytes) { // ASan keeps freed memory for a long time
    memory[NF_HEAP] = (int64_t)__sanitizer_get_current_allocated_bytes();
    memory[NF_RSS] = 0;
    return;
  }
  const struct mallinfo2 heap = mallinfo2();
  memory[NF_HEAP] = (int64_t)(heap.uordblks + heap.hblkhd);
  memory[NF_RSS] = nf_rss_bytes(getpid());
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// The calls are queued back to back with events between them, so the GPU never waits for the host.
// The events do not see work in a stream of the target's own; that is timed by the wall clock.
bool nf_time_calls(const nf_device *device, const nf_backend *backend, bool is_concurrent,
                   const nf_request *request, nf_space *space, nf_reply *reply) {
  const int count = (int)nf_min(request->timed_calls, NF_MOST_EVENTS - 1);
  const bool in_channel = is_concurrent || request->times_copy;
  double times[NF_MOST_EVENTS], start = 0, by_events = 0;
  for (int round = 0; round < 2; round++) {
    start = nf_now();
    for (int i = 0; i <= count; i++) {
      if (!request->times_copy)
        backend->call(request, space, reply);
      else if (!device->copy_within(space, nf_frame_of(&request->spec).size / 512 * 256))
        return false;
      if (!device->record_event(space, in_channel, i))
        return false;
    }
    if (!device->wait_for_all(space))
      return false;
  }
  const double by_wall = (nf_now() - start) / (count + 1);
  for (int i = 0; i < count; i++)
    by_events += (times[i] = device->seconds_before(i + 1)) / count;
  qsort(times, (size_t)count, sizeof *times, compare);
  reply->timed_by_wall = by_events < 0.9 * by_wall;
  reply->seconds = reply->timed_by_wall ? by_wall : times[count / 2];
  return true;
}
