// Holds the device's generator and judge against the CPU's, on random calls, contracts and results.
//
//   compare_judges STAGES SERIES SEED [GPU]     STAGES is device-judge.so, or with a GPU,
//   device-judge.ptx
//
// $FAMILY keeps it to one.
#include "harness/case/recipe.h"
#include "harness/execute/series.h"
#include "harness/execute/stages.h"
#include "reference/values.h"
#include "tests/unit/drawn_results.h"

#include <inttypes.h>

enum { CHANNEL_BYTES = 64 << 20 };

static nf_rng rng;
static int most_rows = 12;
static nf_setup setup = {.worker = {.stages = "yes", .max_bytes = 1 << 20}};
static nf_trial trial = {&setup};
static nf_outcome outcome;
static nf_space space = {.shared_bytes = CHANNEL_BYTES};
static nf_request request;
static nf_stages stages = {.frames = &space, .request = &request};
static nf_error error;
static bool means_well; // the last call
static struct { int64_t outputs, passed, failed, doubted, moved; } counts;

static void require(bool ok, const char *what) {
  if (ok)
    return;
  fprintf(stderr, "%s: %s %s, %" PRId64 " slices of %" PRId64 " %s\n", what,
          nf_op_name(request.spec.op), nf_spec_format(&request.spec)->name,
          nf_view_slices(&request.spec.view), nf_view_length(&request.spec.view), error.text);
  exit(1);
}

static int any(int count) { return (int)nf_below(&rng, count); }
static int seldom(int count) { return draw_seldom(&rng, count); }

static nf_recipe draw_recipe(void) {
  nf_recipe r = {.length = 1 + nf_below_log(&rng, nf_one_in(&rng, 100) ? 70000
                                                  : nf_one_in(&rng, 4) ? 9000
                                                                       : 200),
                 .rows = 1 + (uint32_t)seldom(most_rows),
                 .axes_seed = (uint32_t)seldom(1 << 30),
                 .layout_seed = (uint32_t)seldom(1 << 30),
                 .schedule = (uint32_t)nf_random(&rng),
                 .sweep = (uint32_t)nf_random(&rng),
                 .op = (uint8_t)any(256),
                 .dtype = (uint8_t)any(256),
                 .variety = (uint8_t)any(256),
                 .is_patterned = true};
  r.slice_recipe = nf_draw_slice_recipe(&rng, (int64_t)r.length);
  return r;
}

// Stands in for a target. The inputs are the trial's. Returns whether it meant to be right.
static bool give_results(const nf_spec *spec, char *frame) {
  const nf_frame at = nf_frame_of(spec);
  const nf_view view = nf_output_view(spec);
  const int64_t stray = nf_one_in(&rng, 3) ? -1 : nf_below(&rng, at.values);
  trial.judging.frame = trial.judging.other = NULL;
  nf_work w = nf_work_of(&trial.judging, &setup.contract);
  nf_result *results = nf_alloc((size_t)at.values * sizeof *results);
  draw_results(&w, stray, &rng, results);
  for (int64_t output = 0; output < at.values; output++) {
    const int64_t address = nf_view_address(&view, output);
    nf_store(w.format->size, frame + at.value, address, results[output].value);
    if (at.indices)
      nf_store(nf_index_bits(setup.worker.index_type) / 8, frame + at.index, address,
               (nf_bits)results[output].index);
  }
  free(results);
  const bool writes_astray = nf_one_in(&rng, 16); // perhaps to an output
  if (writes_astray)
    ((uint8_t *)frame)[nf_below(&rng, at.size)] ^= (uint8_t)(1 << any(8));
  return stray < 0 && !writes_astray;
}

// The trial has laid out the call that the device has made too.
static const nf_reply *make_call(nf_trial *t, nf_channel *channel, const nf_request *r) {
  static nf_reply reply;
  const nf_frame at = nf_frame_of(&r->spec);
  char *theirs = t->context;
  if (r->has_second_poison) { // the same results again
    memcpy(channel->frame, theirs, (size_t)at.outputs_end);
    return &reply;
  }
  require(memcmp(theirs, channel->frame, (size_t)at.size) == 0, "the frames differ");
  means_well = give_results(&r->spec, theirs);
  memcpy(channel->frame, theirs, (size_t)at.outputs_end);
  reply.input_changed = memcmp(theirs, channel->frame, (size_t)at.size) != 0;
  return &reply;
}

static void compare(const nf_call_report *a, const nf_call_report *cpu, bool must_be_sure) {
  const bool is_clean = nf_call_report_is_clean(a, &request), fails = cpu->seen & NF_SAW_FAILURE;
  const bool doubts = a->seen / NF_SAW_FAILURE == NF_SAW_UNDECIDED / NF_SAW_FAILURE &&
                      nf_checksums_match(a, &request);
  require(doubts || is_clean != fails,
          fails ? "the device passes a failure" : "the device fails a pass");
  require(!doubts || !must_be_sure, "the device doubts a rounded softmax");
  require(fails ||
              (a->judged == cpu->judged &&
               memcmp(a->skipped, cpu->skipped, sizeof a->skipped) == 0 &&
               ((a->seen & NF_SAW_NAN) == cpu->seen || stages.workspace.task.rules.has_ceiling)),
          "the counts differ");
  counts.outputs += nf_output_count(&request.spec);
  counts.passed += is_clean;
  counts.failed += fails;
  counts.doubted += doubts && !fails;
}

// With no recipe, the pattern is of suite slices.
static void run_series(nf_spec spec, const nf_recipe *recipe, nf_pattern pattern, int calls) {
  const nf_device *device = stages.device;
  const nf_series series = nf_series_of(&setup, &spec, &pattern);
  request = (nf_request){spec, .series_calls = calls, .secret = nf_random(&rng)};
  const int64_t size = nf_frame_of(&spec).size;
  require(device->reserve(&space, calls * size) &&
              nf_stages_plan(&stages, &series, setup.worker.index_type) &&
              nf_stages_generate(&stages) && device->download(&space, calls * size) &&
              device->wait_for_channel(&space),
          "cannot generate");
  nf_call_report on_device[NF_MOST_SERIES_CALLS], on_cpu[NF_MOST_SERIES_CALLS];
  bool must_be_sure[NF_MOST_SERIES_CALLS]; // or right kernels would keep the CPU busy
  for (int call = 0; call < calls; call++) {
    void *const *inputs = nf_trial_inputs(&trial, &spec);
    if (recipe) {
      const nf_recipe own = nf_recipe_of_call(recipe, &pattern, &spec, call);
      nf_recipe_generate(&own, &setup.limits, &spec, inputs);
    } else {
      nf_pattern_generate_call(&pattern, &spec, series.bars_nan, call, inputs);
    }
    trial.context = space.shared + call * size;
    require(nf_trial_run(&trial, &spec, 1, &outcome, &error), "cannot judge");
    must_be_sure[call] = means_well && nf_family_of(spec.op)->sets == NF_SHARES &&
                         !setup.contract.rtol.is_set && !setup.contract.atol.is_set;
    on_cpu[call] = (nf_call_report){
        (uint64_t)outcome.judged,
        {(uint64_t)outcome.skipped_by[0], (uint64_t)outcome.skipped_by[1],
         (uint64_t)outcome.skipped_by[2], (uint64_t)outcome.skipped_by[3]},
        .seen = outcome.failure_count ? NF_SAW_FAILURE : outcome.judged_nan * NF_SAW_NAN};
  }
  require(device->upload(&space, calls * size) && nf_stages_judge(&stages, 0) &&
              nf_stages_collect(&stages, on_device),
          "cannot judge on the device");
  for (int call = 0; call < calls; call++)
    compare(&on_device[call], &on_cpu[call], must_be_sure[call]);
}

static void draw_suite_slices(const nf_spec *spec, nf_pattern *pattern) {
  const nf_format *f = nf_spec_format(spec);
  const nf_bits background = nf_draw_special(&rng, f, true);
  const int64_t length = pattern->unit;
  nf_suite_slices *suite_slices = &pattern->suite_slices;
  pattern->is_of_suite_slices = true;
  suite_slices->placing = (nf_placing)any(length > 1 ? NF_OF_EVERY_VALUE : NF_AT_EVERY_PAIR);
  suite_slices->count = nf_place_count(suite_slices->placing, length);
  for (int i = 0; i < NF_SUITE_SLICE_COUNT; i++)
    suite_slices->suite_slices[i] =
        (nf_suite_slice){any(8) ? background : nf_draw_special(&rng, f, true),
                         nf_draw_special(&rng, f, true), nf_draw_special(&rng, f, true), any(2)};
}

static void try_one(void) {
  const nf_recipe recipe = draw_recipe();
  const nf_spec spec = nf_recipe_spec(&recipe, &setup.limits);
  const int64_t count = nf_view_count(&spec.view), outputs = nf_output_count(&spec);
  setup.contract = draw_contract(&rng);
  setup.limits.bars_nan = nf_one_in(&rng, 16);
  setup.limits.outputs = (unsigned)any(3);
  setup.worker.index_type = (nf_index_type){nf_one_in(&rng, 2) ? 64 : 32, seldom(2)};
  nf_pattern pattern;
  if (!nf_recipe_pattern(&recipe, &spec, &pattern))
    return;
  const int calls =
      (int)nf_min(nf_series_capacity(&setup, &spec, &pattern), 1 + 256 / nf_max(count, 16));
  // To find one group's members here, all are sorted out.
  if (!calls || (nf_family_of(spec.op)->sets == NF_GROUPS && outputs * (outputs + count) > 1 << 22))
    return;
  if (any(6)) {
    run_series(spec, &recipe, pattern, calls);
    return;
  }
  draw_suite_slices(&spec, &pattern);
  for (int again = 0; again < 3; again++) {
    // A step of the second kind leaves one dot of each slice where it was.
    pattern.suite_slices.first += any(2) ? nf_below(&rng, pattern.suite_slices.count)
                                         : pattern.unit * NF_SUITE_SLICE_COUNT * any(3);
    pattern.suite_slices.first %= pattern.suite_slices.count;
    run_series(spec, NULL, pattern, calls);
    counts.moved += stages.workspace.task.moves_suite_slices;
  }
}

int main(int argc, char **argv) {
  require(argc == 4 || argc == 5, "usage: compare_judges STAGES SERIES SEED [GPU]");
  stages.device = argc == 5 ? &nf_cuda_device : &nf_cpu_device;
  most_rows = argc == 5 ? 1 << 14 : most_rows; // the runner is slow
  rng.state = strtoull(argv[3], NULL, 10);
  space.shared = nf_alloc(CHANNEL_BYTES);
  trial.channel.frame = nf_alloc(CHANNEL_BYTES);
  trial.call = make_call;
  setup.limits = (nf_limits){.dtypes = nf_bit(NF_DTYPE_COUNT) - 1,
                             .takes = 2 * NF_TAKES_ALL_AXES - 1,
                             .length = NF_ANY_SIZE,
                             .rows = NF_ANY_SIZE,
                             .max_bytes = setup.worker.max_bytes};
  const char *family = getenv("FAMILY");
  for (nf_op op = 0; op < nf_op_count; op++)
    if (nf_family_of(op)->sets && (!family || strcmp(family, nf_family_of(op)->name) == 0))
      setup.limits.ops |= nf_bit(op);
  require(setup.limits.ops != 0, "the device judges no such FAMILY");
  require(stages.device->open(argc == 5 ? (int)strtol(argv[4], NULL, 10) : NF_CPU, &error) &&
              stages.device->load_stages(argv[1], &error) && stages.device->attach(&space),
          "cannot start");
  for (int64_t left = strtoll(argv[2], NULL, 10); left > 0; left--)
    try_one();
  printf("%" PRId64 " outputs; calls: %" PRId64 " passed, %" PRId64 " failed, %" PRId64
         " passed only on the CPU's word\n",
         counts.outputs, counts.passed, counts.failed, counts.doubted);
  return !counts.passed || !counts.failed || (!counts.moved && !family);
}
