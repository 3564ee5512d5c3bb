// nanfuzz-worker: the only program that loads a target or a driver.
#include "harness/base/process.h"
#include "harness/execute/comparisons.h"
#include "harness/execute/device.h"
#include "harness/execute/module.h"
#include "harness/execute/worker.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

// The answer, or the error's text, goes to a descriptor of its own: a target may print.
static _Noreturn void answer(json_t *value, const nf_error *error) {
  if (value)
    _exit(json_dumpfd(value, NF_FIRST_FD, 0) != 0);
  dprintf(NF_FIRST_FD, "%s", error->text);
  _exit(error->status);
}

int main(int argc, char **argv) {
  nf_error error = {0};
  bool has_fd = fcntl(NF_FIRST_FD, F_SETFD, FD_CLOEXEC) == 0;
  if (has_fd && argc == 2 && strcmp(argv[1], "devices") == 0)
    answer(nf_cuda_list(&error), &error);
  if (has_fd && argc == 2 && strcmp(argv[1], "opencl-devices") == 0) {
    alarm(NF_LOAD_SECONDS);
    answer(nf_opencl_list(), &error);
  }
  if (has_fd && argc == 3 && strcmp(argv[1], "describe") == 0) {
    alarm(NF_LOAD_SECONDS);
    answer(nf_module_describe(argv[2], &error), &error);
  }
  if (has_fd && argc == 3 && strcmp(argv[1], "comparisons") == 0) {
    alarm(NF_LOAD_SECONDS);
    dlopen(argv[2], RTLD_LAZY);
    answer(nf_comparisons_list(), &error);
  }
  if (has_fd && argc == 2 && strcmp(argv[1], "work") == 0)
    nf_worker_launched(&nf_native_backend);
  if (!has_fd || argc != 2 || strcmp(argv[1], "serve") != 0) {
    fputs("nanfuzz-worker is started by nanfuzz\n", stderr);
    return NF_EXIT_BAD_INPUT;
  }
  nf_worker_memory *memory = nf_map_shared(NF_FIRST_FD, 0, sizeof *memory, &error);
  if (memory)
    nf_supervisor_run(memory);
  return NF_EXIT_CANNOT_TEST;
}
