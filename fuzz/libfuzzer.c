// The libFuzzer engine. The CLI starts it as `nanfuzz-libfuzzer JOB SEED`. A failure is sent to the
// CLI and is never a crash here, so the search goes on.
#include "harness/search/engine.h"
#include "harness/search/job.h"

#include <unistd.h>

int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*run)(const uint8_t *data, size_t size));

// Nothing in this program is instrumented: this is all the feedback that libFuzzer gets.
__attribute__((section("__libfuzzer_extra_counters"), used,
               aligned(64))) static uint8_t map[NF_MAP_BYTES];

static nf_engine engine;

static int run_one(const uint8_t *data, size_t size) {
  if (!nf_engine_run(&engine, data, size, map))
    _exit(0); // libFuzzer would take exit() for a crash
  return 0;
}

static size_t store(const nf_recipe *recipe, uint8_t *data, size_t room) {
  size_t size = room < sizeof *recipe ? room : sizeof *recipe;
  memcpy(data, recipe, size);
  return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
  nf_recipe recipe = nf_recipe_from_bytes(data, size);
  nf_job_mutate(engine.shared, engine.number, &recipe, seed);
  return store(&recipe, data, room);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *data, size_t room, unsigned seed) {
  nf_recipe recipe = nf_recipe_from_bytes(first, first_size),
            other = nf_recipe_from_bytes(second, second_size);
  nf_crossover(&recipe, &other, &(nf_rng){seed});
  return LLVMFuzzerCustomMutator(data, store(&recipe, data, room), room, seed);
}

int main(int argc, char **argv) {
  if (argc != 3 || !nf_engine_open(&engine, (int)strtol(argv[1], NULL, 10) % NF_MAX_CHANNELS)) {
    fputs("nanfuzz-libfuzzer is started by nanfuzz\n", stderr);
    _exit(NF_EXIT_CANNOT_TEST);
  }
  char seed[32], size[32];
  snprintf(seed, sizeof seed, "-seed=%s", argv[2]);
  snprintf(size, sizeof size, "-max_len=%zu", sizeof(nf_recipe));
  // The worker enforces timeouts, --max-bytes bounds the memory, and no artifact is written.
  char *options[] = {argv[0],
                     seed,
                     size,
                     "-timeout=0",
                     "-rss_limit_mb=0",
                     "-detect_leaks=0",
                     "-verbosity=0",
                     "-len_control=0",
                     "-reduce_inputs=0",
                     "-report_slow_units=1000000",
                     "-exact_artifact_path=/dev/null",
                     NULL};
  char **arguments = options;
  int count = NF_COUNT(options) - 1;
  return LLVMFuzzerRunDriver(&count, &arguments, run_one);
}
