// The work that the host queues, and its waits. Unless races are checked, there is nothing to note.
#include "work.h"

#include "host_races.h"
#include "races.h"
#include "streams.h"

static nf_watch watch;
static bool uses_host_memory; // some work has, since the host last waited for all
static u32 work_time;

static void forget_work(void) {
  nf_races_watch_host(uses_host_memory = false);
  nf_streams_reset();
  nf_order_reset();
  nf_shadow_reset();
}

void nf_ptx_watch(const nf_watch *asked) {
  nf_races_watch_host(false);
  watch = *asked;
  nf_notices_begin(asked);
  if (watch.checks_races)
    forget_work();
}

const nf_watch *nf_current_watch(void) { return &watch; }
void nf_ptx_end_watch(void) { nf_races_watch_host(false); }

static void begin(nf_stream *stream, bool is_kernel, bool may_overlap) {
  nf_races_watch_host(false);
  work_time = nf_order_begin_work();
  nf_streams_begin(stream, work_time, is_kernel, may_overlap);
}

void nf_ptx_begin_work(nf_stream *stream) {
  if (watch.checks_races)
    begin(stream, false, false);
}

void nf_ptx_work_on(u64 address, u64 bytes, bool writes, const char *what, uintptr_t caller) {
  if (!watch.checks_races)
    return;
  uses_host_memory |= !nf_ptx_is_on_device(address);
  nf_races_range((nf_range_access){address, address + bytes, work_time, writes, what, caller});
}

void nf_ptx_end_work(void) {
  nf_notices_settle();
  if (watch.checks_races)
    nf_races_watch_host(uses_host_memory);
}

bool nf_work_begin_launch(const nf_launch_options *o) {
  if (watch.checks_races) {
    begin(o->stream ? o->stream : &nf_ptx_legacy_stream, true, o->may_overlap);
    nf_races_begin_launch(work_time, o->has_redundant_warps, nf_ptx_is_proving());
  }
  return watch.checks_races;
}

void nf_work_end_launch(void) {
  uses_host_memory |= watch.checks_races && nf_races_end_launch();
  nf_ptx_end_work();
}

void nf_ptx_record(nf_stream *stream, nf_marker *marker) {
  if (watch.checks_races)
    nf_streams_record(stream, marker);
}

static void after_host_wait(void) {
  nf_notices_settle();
  if (nf_streams_are_idle())
    forget_work();
}

void nf_ptx_wait_for_marker(nf_stream *stream, const nf_marker *marker) {
  if (!watch.checks_races)
    return;
  nf_streams_wait_for_marker(stream, marker);
  if (!stream)
    after_host_wait();
}

void nf_ptx_synchronize(nf_stream *stream) {
  if (!watch.checks_races)
    return;
  nf_streams_wait_on_host(stream);
  after_host_wait();
}
