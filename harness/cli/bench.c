// nanfuzz bench: times GPU targets side by side, and against a copy of the same input.
#include "harness/case/extra_pattern.h"
#include "harness/cli/invocation.h"
#include "harness/finding/triage.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { TIMED_CALLS = 100 };

typedef struct {
  nf_invocation *run;
  int which;
  nf_trial trial;
  nf_outcome outcome;
  double bandwidth; // bytes a second that a copy reads and writes
} bench_run;

// Numbers of either sign from 2^-4 to 2^4, the same for every target.
static void generate_random(const nf_spec *spec, void *slices) {
  const nf_format *f = nf_spec_format(spec);
  const nf_bits binade = nf_least_normal(f), lowest = (f->sign >> 1) - 5 * binade;
  nf_rng rng = {1};
  for (int64_t i = 0, count = nf_view_count(&spec->view); i < count; i++) {
    const uint64_t r = nf_random(&rng);
    nf_store(f->size, slices, i,
             f->is_integer ? r : (lowest + (r & (8 * binade - 1))) | (r >> 63) * f->sign);
  }
}

static void generate(const nf_spec *spec, void *const *inputs) {
  generate_random(spec, inputs[0]);
  nf_generate_extras(nf_fixed_extras(spec, nf_view_length(&spec->view), 0), spec, inputs);
}

// False if the target cannot take this call. A reduction of the last axes may be recast as rows.
static bool fit(nf_spec *spec, const nf_limits *limits) {
  const nf_view *view = &spec->view;
  if (nf_view_needs(view) & ~limits->takes && nf_view_reduces_last(view))
    spec->view = nf_view_of_rows(nf_view_slices(view), nf_view_length(view));
  if (spec->op >= NF_BASIC_COUNT && !nf_view_needs(view)) {
    spec->view = nf_family_of(spec->op)->form == NF_FLAT_ARRAY
                     ? nf_view_of_rows(1, nf_view_count(view))
                     : spec->view;
    nf_spec_fix(spec, nf_view_length(view), 0);
    nf_limits_fit_params(limits, spec);
  }
  return !nf_limits_refusal(limits, spec);
}

static void add_line(bench_run *r, const nf_spec *spec, const char *axes) {
  const nf_target_desc *target = r->run->catalog.items[r->which];
  const nf_reply *reply = r->trial.reply;
  const double rate = (double)nf_spec_bytes(spec) / reply->seconds;
  json_array_append_new(json_object_get(r->run->extra, "times"),
                        json_pack("{so ss ss so sf sf sf ss}", "target",
                                  nf_json_string(target->name), "op", nf_op_name(spec->op), "dtype",
                                  nf_spec_format(spec)->name, "axes", nf_json_string(axes),
                                  "seconds", reply->seconds, "bytes_per_second", rate,
                                  "copy_bytes_per_second", r->bandwidth, "clock",
                                  reply->timed_by_wall ? "wall" : "events"));
}

// The first call is judged, and a time counts only if that is right. The copy is timed once.
static bool time_one(bench_run *r, const nf_spec *spec, const char *axes, nf_error *error) {
  nf_invocation *run = r->run;
  const nf_target_desc *target = run->catalog.items[r->which];
  generate(spec, nf_trial_inputs(&r->trial, spec));
  r->trial.timed_calls = TIMED_CALLS;
  for (int pass = r->bandwidth > 0; pass < 2; pass++) {
    r->trial.times_copy = pass == 0;
    if (!nf_trial_run(&r->trial, spec, 1, &r->outcome, error))
      return false;
    if (pass == 1)
      nf_tally_count(&run->results[r->which].tally, spec, &r->outcome);
    if (pass == 0)
      r->bandwidth = (double)nf_frame_of(spec).size / r->trial.reply->seconds;
    if (r->outcome.failure_count) {
      r->trial.timed_calls = 0;
      const nf_arrays arrays = nf_arrays_new(spec);
      generate(spec, arrays.values);
      nf_witness w = {{{nf_input_from_arrays(spec, &arrays)}, .repeat = 1}, r->outcome.failures[0]};
      memcpy(w.message, r->outcome.message, sizeof w.message);
      return nf_triage_run(&(nf_triage){&run->findings, target, &r->trial, 60}, &w, false, 0,
                           error);
    }
    if (r->trial.reply->ending != NF_ENDED_OK) {
      r->bandwidth = pass ? r->bandwidth : 0;
      return true;
    }
  }
  add_line(r, spec, axes);
  return true;
}

static bool time_target(nf_invocation *run, int which, nf_error *error) {
  const nf_options *o = &run->options;
  const nf_setup *setup = &run->catalog.items[which]->setup;
  const nf_limits *limits = &setup->limits;
  const nf_mask usual_ops = limits->ops & (NF_OP_MAX | NF_OP_MAXLOC),
                ops = o->asked.setup.limits.ops || !usual_ops ? limits->ops : usual_ops;
  const nf_mask dtypes = o->asked.setup.limits.dtypes || !(limits->dtypes & NF_DTYPE_F32)
                             ? limits->dtypes
                             : NF_DTYPE_F32;
  if (!nf_is_cuda(setup->worker.device))
    return nf_cannot_test(error, "bench times targets on a GPU, with CUDA");
  bench_run *r = nf_alloc(sizeof *r);
  *r = (bench_run){run, which};
  bool ok = nf_trial_start(&r->trial, setup, error);
  r->trial.spot_checks = true;
  for (int i = 0; ok && i < NF_DTYPE_COUNT * nf_op_count * o->axes.count; i++) {
    nf_spec spec = {(nf_op)(i / o->axes.count % nf_op_count),
                    (nf_dtype)(i / o->axes.count / nf_op_count), o->shape};
    const char *axes = o->axes.items[i % o->axes.count];
    ok = nf_axes_parse(axes, spec.view.rank, &spec.view.axes, error);
    nf_status_set(&run->status, "timing %s", run->catalog.items[which]->name);
    if (ok && (ops >> spec.op) & 1 && (dtypes >> spec.dtype) & 1 && fit(&spec, limits))
      ok = time_one(r, &spec, axes, error);
  }
  nf_trial_stop(&r->trial);
  free(r);
  return ok;
}

static bool is_same_work(const json_t *a, const json_t *b) {
  static const char *const keys[] = {"op", "dtype", "axes"};
  bool same = true;
  for (int i = 0; i < NF_COUNT(keys); i++)
    same &= json_equal(json_object_get(a, keys[i]), json_object_get(b, keys[i]));
  return same;
}

// Lines for the same work stand together, each as a multiple of the first.
static void print_table(nf_invocation *run, const json_t *times) {
  nf_invocation_say(run, "| op | dtype | axes | target | ms | times the first | GB/s | of a copy's "
                         "|\n|---|---|---|---|---|---|---|---|\n");
  for (size_t i = 0; i < json_array_size(times); i++) {
    const json_t *first = json_array_get(times, i);
    size_t k = 0;
    while (!is_same_work(json_array_get(times, k), first))
      k++;
    for (const bool leads = k == i; leads && k < json_array_size(times); k++) {
      const json_t *t = json_array_get(times, k);
      const double seconds = nf_number_at(t, "seconds"), rate = nf_number_at(t, "bytes_per_second");
      if (is_same_work(t, first))
        nf_invocation_say(run, "| %s | %s | %s | %s | %.4f%s | %.3f | %.0f | %.0f%% |\n",
                          nf_text_at(t, "op"), nf_text_at(t, "dtype"), nf_text_at(t, "axes"),
                          nf_text_at(t, "target"), seconds * 1e3,
                          strcmp(nf_text_at(t, "clock"), "wall") == 0 ? " (wall clock)" : "",
                          seconds / nf_number_at(first, "seconds"), rate * 1e-9,
                          100 * rate / nf_number_at(t, "copy_bytes_per_second"));
    }
  }
}

bool nf_command_bench(nf_invocation *run) {
  nf_options *o = &run->options;
  if (!o->shape.rank)
    o->shape = (nf_view){3, .shape = {100, 1000, 1000}};
  nf_view_make_contiguous(&o->shape);
  if (!o->axes.count) {
    nf_words_add(&o->axes, "all");
    for (int d = 0; d < o->shape.rank && o->shape.rank > 1; d++)
      nf_words_add(&o->axes, "%d", d);
  }
  unsigned axes;
  for (int i = 0; i < o->axes.count; i++)
    if (!nf_axes_parse(o->axes.items[i], o->shape.rank, &axes, &run->error))
      return false;
  o->asked.setup.limits.max_bytes =
      nf_max(o->asked.setup.limits.max_bytes, 16 * nf_view_count(&o->shape));
  json_t *times = json_array();
  json_object_set_new(run->extra, "times", times);
  bool ok = nf_invocation_prepare(run, o->operands.count);
  const char *device = NULL;
  for (int i = 0; ok && i < run->catalog.count; i++) {
    nf_error error;
    ok = run->catalog.items[i]->unavailable || time_target(run, i, &error) ||
         nf_invocation_give_up(run, i, &error);
    device = run->results[i].tally.judged ? run->catalog.items[i]->device : device;
  }
  if (ok && json_array_size(times)) {
    print_table(run, times);
    nf_invocation_say(
        run,
        "\non %s, %" PRId64
        " random elements; the median of %d calls. A copy reads and writes %.0f GB/s.\n",
        device, nf_view_count(&o->shape), TIMED_CALLS,
        1e-9 * nf_number_at(json_array_get(times, 0), "copy_bytes_per_second"));
    if (nf_view_count(&o->shape) < 1 << 26)
      nf_invocation_say(run, "An input this small may stay in the GPU's cache.\n");
  }
  return ok;
}
