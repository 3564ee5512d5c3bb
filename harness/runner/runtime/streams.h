// The order that streams, events and synchronization put on a device's work. The work itself is
// done at once, as it is queued. A piece of work is named by the time at which it began.
#ifndef NF_PTX_STREAMS_H
#define NF_PTX_STREAMS_H

#include "device.h"

// Forgets all work, as if the host had waited for it.
void nf_streams_reset(void);
// Whether the host has waited for all work.
bool nf_streams_are_idle(void);

// With `may_overlap`, a kernel need not wait for the kernel before it in its stream.
void nf_streams_begin(nf_stream *stream, u32 time, bool is_kernel, bool may_overlap);
// Says that the running kernel let the next one start only after it had waited for its own.
void nf_streams_pass_on_wait(void);
void nf_streams_record(nf_stream *stream, nf_marker *marker);
// These two make a stream wait, or for NULL the host.
void nf_streams_wait_for_marker(nf_stream *stream, const nf_marker *marker);
// For a `stream` of NULL, the host waits for all.
void nf_streams_wait_on_host(nf_stream *stream);
// The host has seen the effect of the work at this time.
void nf_streams_observe_on_host(u32 time);

typedef enum { NF_AT_START, NF_AFTER_WAIT, NF_ON_HOST } nf_viewpoint;
// Whether the work at `time` is complete: as the running work starts, once it has waited for the
// kernel before it, or for the host.
bool nf_streams_is_complete(u32 time, nf_viewpoint from);
// Whether all earlier work is complete as the running work starts.
bool nf_streams_is_alone(void);

#endif
