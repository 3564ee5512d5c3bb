// libnanfuzz_inprocess.a: makes a plain libFuzzer target of a plug-in that is linked with it, for
// ClusterFuzzLite and OSS-Fuzz. There is no worker, and the first failure aborts.
#include "harness/base/text.h"
#include "harness/case/case_file.h"
#include "harness/case/contract_file.h"
#include "harness/case/mutate.h"
#include "harness/execute/module.h"
#include "harness/runner/runtime/device.h"
#include "harness/search/failure_text.h"
#include "harness/target/declared.h"

enum { MAX_BYTES = 1 << 20 };

typedef struct {
  nf_trial trial; // first, so that call() can cast a pointer to it back to the target
  nf_setup setup;
  nf_module module;
  nf_pace pace;
  nf_reply reply;
} target;

static target *targets;
static uint32_t target_count;

// libFuzzer reads these as coverage.
__attribute__((section("__libfuzzer_extra_counters"))) static uint8_t kernel_edges[NF_EDGE_FLAGS];

// The target gets an allocation of exactly its buffers' size, so that ASan sees a wild access.
static const nf_reply *call(nf_trial *trial, nf_channel *channel, const nf_request *request) {
  target *t = (target *)trial;
  const nf_frame at = nf_frame_of(&request->spec);
  char *frame = channel->frame, *copy = nf_checked(aligned_alloc(256, (size_t)at.size));
  memcpy(copy, frame, (size_t)at.size);
  nf_runner_seed(
      nf_on_device(request->spec.schedule, 1)); // a process has one device: an H100's size
  t->reply.message[0] = '\0';
  t->reply.ending = nf_module_call(&t->module, &request->spec, nf_ptx_map_frame(copy, (u64)at.size),
                                   NULL, t->reply.message);
  memcpy(kernel_edges, nf_ptx_edges, sizeof kernel_edges);
  memset(nf_ptx_edges, 0, sizeof kernel_edges);
  t->reply.input_changed = memcmp(frame + at.outputs_end, copy + at.outputs_end,
                                  (size_t)(at.size - at.outputs_end)) != 0;
  memcpy(frame, copy, (size_t)at.outputs_end);
  free(copy);
  return &t->reply;
}

static bool open_target(target *t, nf_error *error) {
  const char *contract = t->module.target.contract;
  json_t *written = nf_contract_parse(contract ? contract : "numpy", &t->setup.contract, error);
  json_decref(written);
  nf_limits *limits = &t->setup.limits;
  if (!written || !nf_declared_limits(&t->module.target, limits, error))
    return false;
  limits->max_bytes = nf_max(MAX_BYTES, 8 * limits->length.min * limits->rows.min);
  t->setup.worker = (nf_worker_setup){.device = NF_CPU, .max_bytes = limits->max_bytes};
  t->trial =
      (nf_trial){&t->setup, .channel.frame = nf_alloc((size_t)nf_channel_bytes(&t->setup.worker)),
                 .call = call};
  t->pace.row_weight = t->module.target.flags & NF_USES_CUDA ? NF_RUNNER_ROW_WEIGHT : NF_ROW_WEIGHT;
  return true;
}

// Aborts, so that libFuzzer saves the input.
static void stop(bool unmodelled, const char *reason) {
  fprintf(stderr, "nanfuzz: %s: %s\n", unmodelled ? "the CPU runner cannot model this" : "crash",
          reason);
  abort();
}

static void open_targets(void) {
  static nf_error error;
  const nf_plugin *plugin = nanfuzz_plugin();
  bool ok = nf_plugin_check(plugin, &error);
  nf_runner_set_hooks((nf_runner_hooks){stop});
  targets = nf_alloc(plugin->count * sizeof *targets);
  for (; ok && target_count < plugin->count; target_count++) {
    targets[target_count].module =
        nf_module_of(plugin, target_count, &targets[target_count].setup.worker);
    ok = open_target(&targets[target_count], &error);
  }
  if (!ok) {
    fprintf(stderr, "nanfuzz: %s\n", error.text);
    abort();
  }
}

// The byte after the recipe chooses among the plug-in's targets.
static target *target_of(const uint8_t *data, size_t size) {
  if (!targets)
    open_targets();
  return &targets[(size > sizeof(nf_recipe) ? data[sizeof(nf_recipe)] : 0) % target_count];
}

static _Noreturn void report(const target *t, const nf_recipe *recipe, const nf_outcome *outcome) {
  static nf_witness w;
  w.c = (nf_case){{nf_recipe_input(recipe, &t->setup.limits)}, .repeat = nf_recipe_calls(recipe)};
  nf_input_make_sparse(&w.c.calls[0]); // it is printed whole
  w.failure = outcome->failures[0];
  nf_copy_text(w.message, sizeof w.message, outcome->message);
  fprintf(
      stderr,
      "nanfuzz: %s %s in %s\n  expected  %s\n  got       %s\nThe case, for `nanfuzz minimize`:\n%s",
      nf_severity(w.failure.verdict), nf_kinds[w.failure.verdict.kind].name, t->module.target.name,
      nf_describe_expected(&w, &t->setup.contract), nf_describe_got(&w), nf_case_print(&w.c));
  abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static nf_outcome outcome;
  static nf_error error;
  target *t = target_of(data, size);
  const nf_recipe recipe = nf_recipe_from_bytes(data, size);
  const nf_spec spec = nf_recipe_spec(&recipe, &t->setup.limits);
  nf_recipe_generate(&recipe, &t->setup.limits, &spec, nf_trial_inputs(&t->trial, &spec));
  nf_trial_run(&t->trial, &spec, nf_recipe_calls(&recipe), &outcome, &error);
  nf_pace_charge(&t->pace, &spec, nf_estimated_seconds(&t->pace, &spec));
  if (outcome.failure_count)
    report(t, &recipe, &outcome);
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
  if (room <= sizeof(nf_recipe))
    return size;
  nf_rng rng = {seed};
  nf_recipe recipe = nf_recipe_from_bytes(data, size);
  if (size <= sizeof recipe || nf_one_in(&rng, 4))
    data[sizeof recipe] = (uint8_t)nf_random(&rng);
  const target *t = target_of(data, sizeof recipe + 1);
  nf_mutate(&recipe, &t->setup.limits, &t->pace, &rng);
  memcpy(data, &recipe, sizeof recipe);
  return sizeof recipe + 1;
}
