// Holds the device's generator and judge against the CPU's, on random calls, contracts and results.
//
//   compare_judges STAGES SERIES SEED [GPU]     STAGES is resident.so, or with a GPU, resident.ptx
#include "harness/generate/recipe.h"
#include "harness/host/series.h"
#include "harness/trial/series.h"
#include "reference/values.h"

#include <inttypes.h>

enum { LANE_BYTES = 64 << 20 };

static nf_rng rng;
static nf_subject subject = {.setup = {.stages = "yes", .max_bytes = 1 << 20}};
static nf_trial trial = {&subject};
static nf_outcome outcome;
static nf_space space = {.shared_bytes = LANE_BYTES};
static nf_request request;
static nf_stages stages = {.frames = &space, .request = &request};
static nf_error error;
static struct { int64_t outputs, passed, failed, doubted; } counts;

static void require(bool ok, const char *what) {
  if (ok)
    return;
  fprintf(stderr, "%s: %s %s, %" PRId64 " slices of %" PRId64 " %s\n", what,
          nf_op_name(request.spec.op), nf_spec_format(&request.spec)->name,
          nf_view_slices(&request.spec.view), nf_view_length(&request.spec.view), error.text);
  exit(1);
}

static int any(int count) { return (int)nf_below(&rng, count); }
static int seldom(int count) { return nf_one_in(&rng, 3) ? any(count) : 0; }

static nf_contract draw_contract(void) {
  nf_contract c = nf_presets[any(nf_preset_count)];
  if (nf_one_in(&rng, 3))
    return c;
  c = (nf_contract){
      .nan = any(5),
      .ties = any(3),
      .nan_ties = any(3),
      .zeros = any(3),
      .subnormals = seldom(3),
      .nan_bits = seldom(4),
      .signalling = seldom(2),
      .initial = {nf_one_in(&rng, 6) ? NF_CONSTANT_LOSING_FINITE : seldom(2), any(3) - 1},
      .by_magnitude = seldom(2),
      .index_base = seldom(2)};
  c.all_nan = (nf_fallback){{seldom(5), 0.5}, seldom(2), any(3) - 1};
  return c;
}

static nf_recipe draw_recipe(void) {
  nf_recipe r = {.length = 1 + nf_below_log(&rng, nf_one_in(&rng, 100) ? 70000
                                                  : nf_one_in(&rng, 4) ? 9000
                                                                       : 200),
                 .rows = 1 + (uint32_t)seldom(12),
                 .axes_seed = (uint32_t)seldom(1 << 30),
                 .layout_seed = (uint32_t)seldom(1 << 30),
                 .sweep = (uint32_t)nf_random(&rng),
                 .op = (uint8_t)any(256),
                 .dtype = (uint8_t)any(256),
                 .variety = (uint8_t)any(256)};
  r.scene = nf_draw_scene(&rng, (int64_t)r.length);
  return r;
}

// The expected result; or now and then one that is near it, and may be allowed as well.
static nf_result draw_result(const nf_slice *s, const nf_expected *e, bool strays) {
  nf_result r = {e->has_value ? e->value : nf_element(s, nf_max(e->first, 0)),
                 e->has_index ? e->index : nf_max(e->first, 0) + s->contract->index_base};
  if (!strays)
    return r;
  const int64_t at = (int64_t[]){e->first, e->last, e->first_nan, e->last_nan,
                                 nf_below(&rng, s->length + 1)}[any(5)];
  if (any(4))
    r.index = at + s->contract->index_base;
  if (any(4) && at >= 0 && at < s->length)
    r.value = nf_element(s, at);
  return (nf_result){
      seldom(2) ? (nf_bits[]){0, r.value ^ s->format->sign, nf_nan(s->format)}[any(3)] : r.value,
      r.index};
}

// Stands in for a target. The frame is the trial's.
static void give_results(const nf_spec *spec, char *frame) {
  const nf_frame at = nf_frame_of(spec);
  const nf_format *f = nf_spec_format(spec);
  const int64_t length = nf_view_length(&spec->view),
                each = at.values / nf_view_slices(&spec->view),
                stray = nf_one_in(&rng, 3) ? -1 : nf_below(&rng, at.values);
  void *elements = nf_alloc((size_t)(length * f->size));
  nf_expected taken = NF_NOTHING_TAKEN;
  for (int64_t output = 0; output < at.values; output++) {
    const int64_t i = output % each;
    for (int64_t k = 0; i == 0 && k < length; k++)
      nf_store(f->size, elements, k,
               nf_load(f->size, trial.judging.inputs[0], output / each * length + k) &
                   (nf_ops[spec->op]->of_magnitudes ? f->sign - 1 : UINT64_MAX));
    const nf_slice s = {&subject.contract,        f, nf_op_is_max(spec->op), 0, elements,
                        each > 1 ? i + 1 : length};
    taken = i ? taken : NF_NOTHING_TAKEN;
    nf_reduce_step(&s, &taken, i, s.length);
    const nf_expected e = nf_reduce_finish(&s, taken);
    const nf_result r = draw_result(&s, &e, output == stray);
    nf_store(f->size, frame + at.value, output, r.value);
    if (at.indices)
      nf_store(nf_index_bits(subject.setup.index_type) / 8, frame + at.index, output,
               (nf_bits)r.index);
  }
  free(elements);
  if (nf_one_in(&rng, 16)) // a stray write, perhaps to an output
    ((uint8_t *)frame)[nf_below(&rng, at.size)] ^= (uint8_t)(1 << any(8));
}

// The trial has laid out the call that the device has made too.
static const nf_reply *make_call(nf_trial *t, const nf_request *r) {
  static nf_reply reply;
  const nf_frame at = nf_frame_of(&r->spec);
  char *theirs = t->context;
  require(memcmp(theirs, t->lane.frame, (size_t)at.size) == 0, "the frames differ");
  give_results(&r->spec, theirs);
  memcpy(t->lane.frame, theirs, (size_t)at.outputs_end);
  reply.input_changed = memcmp(theirs, t->lane.frame, (size_t)at.size) != 0;
  return &reply;
}

static void compare(const nf_account *a, const nf_account *cpu) {
  const bool is_clean = nf_account_is_clean(a, &request), fails = cpu->seen & NF_SAW_FAILURE;
  const bool doubts =
      a->seen & NF_SAW_DOUBT && !(a->seen & NF_SAW_FAILURE) && nf_account_adds_up(a, &request);
  require(doubts || is_clean != fails,
          fails ? "the device passes a failure" : "the device fails a pass");
  require(fails || (a->judged == cpu->judged && a->skipped == cpu->skipped &&
                    (a->seen & NF_SAW_NAN) == cpu->seen),
          "the counts differ");
  counts.outputs += nf_output_count(&request.spec);
  counts.passed += is_clean;
  counts.failed += fails;
  counts.doubted += doubts && !fails;
}

static void run_series(void) {
  const nf_device *device = stages.device;
  const nf_recipe recipe = draw_recipe();
  const nf_spec spec = nf_recipe_spec(&recipe, &subject.limits);
  subject.contract = draw_contract();
  subject.limits.bars_nan = nf_one_in(&rng, 16);
  subject.limits.outputs = (unsigned)any(3);
  subject.setup.index_type = (nf_index_type){nf_one_in(&rng, 2) ? 64 : 32, seldom(2)};
  nf_series series = {.contract = subject.contract,
                      nf_op_outputs(spec.op, subject.limits.outputs),
                      nf_input_poison(&spec),
                      subject.limits.bars_nan};
  const int calls =
      (int)nf_min(nf_series_room(&subject, &spec), 1 + 256 / nf_max(nf_view_count(&spec.view), 16));
  if (!calls || !nf_recipe_pattern(&recipe, &spec, &series.pattern))
    return;
  request = (nf_request){spec, .series_calls = calls, .secret = nf_random(&rng)};
  const int64_t size = nf_frame_of(&spec).size;
  require(device->reserve(&space, calls * size) &&
              nf_stages_plan(&stages, &series, subject.setup.index_type) &&
              nf_stages_paint(&stages) && device->download(&space, calls * size) &&
              device->wait_for_lane(&space),
          "cannot paint");
  nf_account on_device[NF_MOST_SERIES_CALLS], on_cpu[NF_MOST_SERIES_CALLS];
  for (int call = 0; call < calls; call++) {
    const nf_recipe own = nf_recipe_of_call(&recipe, &spec, call);
    nf_recipe_paint(&own, &subject.limits, &spec, nf_trial_inputs(&trial, &spec));
    trial.context = space.shared + call * size;
    require(nf_trial_run(&trial, &spec, 1, &outcome, &error), "cannot judge");
    on_cpu[call] = (nf_account){(uint64_t)outcome.judged, (uint64_t)outcome.skipped,
                                .seen = outcome.failure_count ? NF_SAW_FAILURE
                                                              : outcome.judged_nan * NF_SAW_NAN};
  }
  require(device->upload(&space, calls * size) && nf_stages_judge(&stages, 0) &&
              nf_stages_collect(&stages, on_device),
          "cannot judge on the device");
  for (int call = 0; call < calls; call++)
    compare(&on_device[call], &on_cpu[call]);
}

int main(int argc, char **argv) {
  require(argc == 4 || argc == 5, "usage: compare_judges STAGES SERIES SEED [GPU]");
  stages.device = argc == 5 ? &nf_cuda_device : &nf_cpu_device;
  rng.state = strtoull(argv[3], NULL, 10);
  space.shared = nf_alloc(LANE_BYTES);
  trial.lane.frame = nf_alloc(LANE_BYTES);
  trial.call = make_call;
  subject.limits = (nf_limits){.dtypes = nf_bit(NF_DTYPE_COUNT) - 1,
                               .takes = 2 * NF_TAKES_ALL_AXES - 1,
                               .length = NF_ANY_SIZE,
                               .rows = NF_ANY_SIZE,
                               .max_bytes = subject.setup.max_bytes};
  for (nf_op op = 0; op < nf_op_count; op++)
    subject.limits.ops |= nf_family_of(op)->sets ? nf_bit(op) : 0;
  require(stages.device->open(argc == 5 ? (int)strtol(argv[4], NULL, 10) : NF_CPU, &error) &&
              stages.device->load_stages(argv[1], &error) && stages.device->attach(&space),
          "cannot start");
  for (int64_t left = strtoll(argv[2], NULL, 10); left > 0; left--)
    run_series();
  printf("%" PRId64 " outputs; calls: %" PRId64 " passed, %" PRId64 " failed, %" PRId64
         " passed only on the CPU's word\n",
         counts.outputs, counts.passed, counts.failed, counts.doubted);
  return !counts.passed || !counts.failed;
}
