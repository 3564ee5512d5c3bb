// The AFL++ engine: what afl-fuzz runs, in persistent mode, as `nanfuzz-afl JOB`. It is linked
// with AFL++'s runtime but not instrumented: the feedback map is copied into AFL++'s.
#include "harness/base/process.h"
#include "harness/search/engine.h"
#include "harness/search/engine_commands.h"

#include <limits.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <unistd.h>

extern uint8_t *__afl_area_ptr, *__afl_fuzz_ptr;
extern uint32_t *__afl_fuzz_len;
int __afl_sharedmem_fuzzing = 1;
int __afl_persistent_loop(unsigned runs);
void __afl_manual_init(void);
void __sanitizer_cov_trace_pc_guard_init(uint32_t *start, uint32_t *stop);

// afl-fuzz looks for these in the file.
__attribute__((used)) static const char *volatile signatures[] = {"##SIG_AFL_PERSISTENT##",
                                                                  "##SIG_AFL_DEFER_FORKSRV##"};

static nf_engine engine;
static uint32_t slots[NF_MAP_BYTES];
static uint8_t map[NF_MAP_BYTES];

// afl-fuzz removes its System V shared memory only if it ends by itself. Once marked for removal,
// the memory is freed when the last process that uses it ends.
static void mark_for_removal(const char *variable) {
  const char *id = getenv(variable);
  if (id)
    shmctl((int)strtol(id, NULL, 10), IPC_RMID, NULL);
}

int main(int argc, char **argv) {
  prctl(PR_SET_PDEATHSIG, SIGKILL); // afl-fuzz gives this process a group of its own
  mark_for_removal("__AFL_SHM_ID");
  mark_for_removal("__AFL_SHM_FUZZ_ID");
  for (int i = 0; i < NF_COUNT(nf_sanitizer_settings); i++) {
    char name[32];
    snprintf(name, sizeof name, "NANFUZZ_%s", nf_sanitizer_settings[i]);
    const char *value = getenv(name);
    if (value)
      setenv(nf_sanitizer_settings[i], value, true);
  }
  if (argc != 2 || !nf_engine_open(&engine, (int)strtol(argv[1], NULL, 10) % NF_MAX_CHANNELS)) {
    fputs("nanfuzz-afl is started by nanfuzz\n", stderr);
    _exit(NF_EXIT_CANNOT_TEST);
  }
  // AFL++ ignores what is written beyond the edges that it has numbered.
  __sanitizer_cov_trace_pc_guard_init(slots, slots + NF_MAP_BYTES);
  const pid_t server = getpid();
  __afl_manual_init();
  if (!nf_die_with(server)) // this runs in the forked child, unless there is no fork server
    _exit(NF_EXIT_CANNOT_TEST);
  while (__afl_persistent_loop(INT_MAX)) {
    memset(map, 0, sizeof map);
    if (!nf_engine_run(&engine, __afl_fuzz_ptr, __afl_fuzz_ptr ? *__afl_fuzz_len : 0, map))
      pause(); // the CLI sees that it is done, and ends afl-fuzz
    for (int i = 0; i < NF_MAP_BYTES; i++)
      if (map[i])
        __afl_area_ptr[slots[i]] = 1;
  }
  _exit(0);
}
