#include "harness/execute/protocol.h"

#include "harness/base/util.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

typedef struct {
  nf_spec spec;
  nf_frame frame;
  int64_t starts[NF_MOST_TENSORS];
} named_frame;

// The last one is kept, since each step of a call asks for it.
static const named_frame *named_frame_of(const nf_spec *spec) {
  static _Thread_local named_frame last;
  if (last.frame.size && last.spec.op == spec->op && last.spec.dtype == spec->dtype &&
      last.spec.signature == spec->signature &&
      memcmp(last.spec.params, spec->params, sizeof spec->params) == 0 &&
      memcmp(last.spec.layouts, spec->layouts, sizeof spec->layouts) == 0)
    return &last;
  nf_arguments a;
  nf_arguments_of(spec, (nf_types){spec->dtype, NF_I64, NF_F64}, &a);
  last.spec = *spec;
  int64_t at = NF_GUARD_BYTES;
  for (int are_outputs = 1; are_outputs >= 0; are_outputs--) {
    for (int t = 0; t < a.tensor_count; t++) {
      if (a.tensors[t].is_output != are_outputs)
        continue;
      last.starts[t] = at += are_outputs ? 0 : NF_PAD_BYTES;
      at += nf_round_up(a.tensors[t].bytes + 8, 256) + (are_outputs ? NF_GUARD_BYTES : 0);
    }
    last.frame.outputs_end = are_outputs ? at : last.frame.outputs_end;
  }
  last.frame.size = at + NF_PAD_BYTES;
  return &last;
}

nf_frame nf_frame_of(const nf_spec *spec) {
  if (nf_has_named_sizes(spec->op))
    return named_frame_of(spec)->frame;
  const nf_op_row *op = nf_ops[spec->op];
  const int64_t size = nf_spec_format(spec)->size;
  nf_frame frame = {.value = NF_GUARD_BYTES, .values = nf_output_count(spec)};
  frame.indices = spec->op < NF_BASIC_COUNT || op->outputs & NF_INDEX_OUTPUT ? frame.values : 0;
  frame.index =
      nf_round_up(frame.value + frame.values * (op->family->is_arithmetic ? 8 : size), 256) +
      NF_GUARD_BYTES;
  frame.input_pad = frame.outputs_end =
      nf_round_up(frame.index + frame.indices * 8, 256) + NF_GUARD_BYTES;
  for (int i = 0; op->extras[i].name; i++) {
    const nf_spec extra = nf_extra_spec(spec, i);
    frame.extras[i] = frame.input_pad;
    frame.input_pad += nf_round_up(nf_view_count(&extra.view) * nf_spec_format(&extra)->size, 256) +
                       NF_GUARD_BYTES;
  }
  frame.input = frame.input_pad + NF_PAD_BYTES;
  frame.size = nf_round_up(frame.input + nf_view_span(&spec->view) * size, 256) + NF_PAD_BYTES;
  return frame;
}

void nf_place_arguments(const nf_spec *spec, const nf_worker_setup *worker, nf_arguments *a) {
  const nf_frame at = nf_frame_of(spec);
  const int64_t around_x[] = {at.value, at.index, at.input, at.extras[0], at.extras[1]},
                *starts = nf_has_named_sizes(spec->op) ? named_frame_of(spec)->starts : around_x;
  nf_arguments_of(spec, nf_types_of(worker, spec), a);
  for (int t = 0; t < a->tensor_count; t++)
    a->tensors[t].start =
        starts[t] + a->tensors[t].view.offset * nf_formats[a->tensors[t].dtype].size;
}

bool nf_checksums_match(const nf_call_report *call_report, const nf_request *request) {
  return call_report->generated - request->secret == call_report->read;
}

bool nf_call_report_is_clean(const nf_call_report *call_report, const nf_request *request) {
  uint64_t outputs = call_report->judged;
  for (int rule = 0; rule < NF_SKIP_RULES; rule++)
    outputs += call_report->skipped[rule];
  return nf_checksums_match(call_report, request) && call_report->seen <= NF_SAW_NAN &&
         outputs == (uint64_t)nf_output_count(&request->spec);
}

static void wake(nf_signal *signal) {
  if (signal->sleeping)
    syscall(SYS_futex, &signal->count, FUTEX_WAKE, INT32_MAX, NULL, NULL, 0);
}

void nf_signal_set(nf_signal *signal, uint32_t count) {
  signal->count = count;
  wake(signal);
}

void nf_signal_raise(nf_signal *signal) {
  signal->count++;
  wake(signal);
}

// Most calls are shorter than a sleep and a wake-up, so this spins first. Yielding lets the other
// side have this core. But on a busy machine each yield gives a whole time slice to some other
// program, so after a slow yield the spinning is skipped, with exponential backoff.
static void wait_awake(const nf_signal *signal, uint32_t old) {
  static _Thread_local int slow_yields, waits_to_skip;
  if (waits_to_skip > 0) {
    waits_to_skip--;
    return;
  }
  const double start = nf_now();
  double waited = 0;
  while (signal->count == old && waited < 200e-6) {
    sched_yield();
    waited = nf_now() - start;
  }
  bool was_slow = waited > 900e-6;
  slow_yields = (int)nf_min(nf_max(slow_yields + (was_slow ? 1 : -1), 0), 10);
  waits_to_skip = was_slow ? (1 << slow_yields) - 2 : 0;
}

bool nf_signal_wait(nf_signal *signal, uint32_t old, double seconds) {
  wait_awake(signal, old);
  if (signal->count != old)
    return true;
  struct timespec limit = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
  signal->sleeping = true;
  syscall(SYS_futex, &signal->count, FUTEX_WAIT, old, &limit, NULL, 0);
  signal->sleeping = false;
  return signal->count != old;
}

enum { LARGE_PAGE = 2 << 20 };

int64_t nf_channel_bytes(const nf_worker_setup *setup) {
  return nf_round_up(setup->max_bytes + 32 * nf_most_slices(setup->max_bytes), LARGE_PAGE) +
         LARGE_PAGE;
}

int64_t nf_channel_offset(const nf_worker_setup *setup, int channel) {
  return nf_round_up(sizeof(nf_worker_memory), LARGE_PAGE) + channel * nf_channel_bytes(setup);
}

void *nf_map_shared(int fd, int64_t offset, int64_t bytes, nf_error *error) {
  void *memory = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
  if (memory != MAP_FAILED)
    return memory;
  nf_error_set(error, NF_EXIT_CANNOT_TEST, "cannot map shared memory: %s", strerror(errno));
  return NULL;
}

int nf_create_shared(int64_t bytes, nf_error *error) {
  int fd = memfd_create("nanfuzz", MFD_CLOEXEC);
  if (fd >= 0 && ftruncate(fd, bytes) == 0)
    return fd;
  nf_error_set(error, NF_EXIT_CANNOT_TEST, "cannot make shared memory: %s", strerror(errno));
  if (fd >= 0)
    close(fd);
  return -1;
}
