#include "harness/search/engine_commands.h"

#include "harness/base/files.h"
#include "harness/base/process.h"

#include <inttypes.h>

// AFL++ takes most of its settings from the environment. It is kept from changing the machine,
// from mutating by itself, and from timing calls, which is the worker's job.
static const char afl_settings[] =
    "env -u ASAN_OPTIONS -u MSAN_OPTIONS -u LSAN_OPTIONS "
    "AFL_CUSTOM_MUTATOR_ONLY=1 AFL_DISABLE_TRIM=1 AFL_NO_UI=1 AFL_NO_AFFINITY=1 AFL_FAST_CAL=1 "
    "AFL_SKIP_CPUFREQ=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 AFL_IGNORE_UNKNOWN_ENVS=1 "
    "AFL_FORKSRV_INIT_TMOUT=200000 AFL_MAP_SIZE=8192";

static bool add_afl(nf_words *argv, const nf_plan *plan, int job, int64_t seed, nf_error *error) {
  char *fuzzer = nf_find_program("afl-fuzz"), *engine = nf_own_path("nanfuzz-afl");
  char *folder = nf_sprintf("%s/afl-%d", plan->work, job);
  nf_remove_tree(folder);
  bool ok =
      (fuzzer && nf_is_file(engine)) ||
      nf_cannot_test(error, fuzzer ? "nanfuzz was built without AFL++; install it, and build again"
                                   : "--engine afl needs afl-fuzz on PATH (the afl++ package)");
  ok = ok && nf_write_file(folder, "in/first", "\n", error) &&
       nf_words_split(argv, afl_settings, error);
  for (int i = 0; ok && i < NF_COUNT(nf_sanitizer_settings); i++) {
    const char *value = getenv(nf_sanitizer_settings[i]);
    if (value)
      nf_words_add(argv, "NANFUZZ_%s=%s", nf_sanitizer_settings[i], value);
  }
  if (ok) {
    nf_add_own_path(argv, "AFL_CUSTOM_MUTATOR_LIBRARY=", "afl-mutator.so");
    nf_words_add(argv, "NANFUZZ_JOB=%d", job);
    nf_words_add(argv, "%s", fuzzer);
    nf_words_add(argv, "-i%s/in", folder);
    nf_words_add(argv, "-o%s/out", folder);
    nf_words_add(argv, "-s%" PRId64, seed);
    nf_words_add(argv, "-t2000000");
    nf_words_add(argv, "--");
    nf_words_add(argv, "%s", engine);
    nf_words_add(argv, "%d", job);
  }
  free(fuzzer);
  free(engine);
  free(folder);
  return ok;
}

bool nf_engine_command(nf_words *argv, const nf_plan *plan, int job, int start, nf_error *error) {
  nf_rng rng = {plan->seed + ((uint64_t)job << 48) + ((uint64_t)start << 32)};
  const int64_t seed = 1 + nf_below(&rng, INT32_MAX);
  if (plan->engines == 1U << NF_AFL || ((plan->engines >> NF_AFL) & 1 && job % 2))
    return add_afl(argv, plan, job, seed, error);
  nf_add_own_path(argv, "", "nanfuzz-libfuzzer");
  nf_words_add(argv, "%d", job);
  nf_words_add(argv, "%" PRId64, seed);
  return true;
}
