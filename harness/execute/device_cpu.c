// The CPU as a device. The target works on a private copy of the shared memory, between guard
// pages, so that a wild write crashes the worker and leaves the client alone.
#include "harness/execute/device.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>

enum { FENCE_BYTES = 1 << 20, GROWTH = 2 << 20 };

static bool open_cpu(int ordinal, nf_error *error) {
  (void)ordinal, (void)error;
  return true;
}

static bool attach(nf_space *space) {
  char *start = mmap(NULL, (size_t)space->shared_bytes + (size_t)2 * FENCE_BYTES, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  space->failure = "out of address space";
  if (start == MAP_FAILED)
    return false;
  space->memory = start + FENCE_BYTES;
  madvise(space->memory, (size_t)space->shared_bytes, MADV_HUGEPAGE);
  return true;
}

static bool reserve(nf_space *space, int64_t bytes) {
  if (nf_is_spare(space->capacity, bytes)) {
    madvise(space->memory + NF_KEPT_BYTES, (size_t)(space->capacity - NF_KEPT_BYTES),
            MADV_DONTNEED);
    space->capacity = NF_KEPT_BYTES;
  }
  if (bytes <= space->capacity)
    return true;
  bytes = nf_round_up(bytes, GROWTH);
  space->failure = "out of memory";
  if (mprotect(space->memory, (size_t)bytes, PROT_READ | PROT_WRITE) != 0)
    return false;
  space->capacity = bytes;
  return true;
}

static bool upload(nf_space *space, int64_t bytes) {
  memcpy(space->memory, space->shared, (size_t)bytes);
  return true;
}

static bool download(nf_space *space, int64_t bytes) {
  memcpy(space->shared, space->memory, (size_t)bytes);
  return true;
}

static bool nothing_to_wait_for(nf_space *space) {
  (void)space;
  return true;
}

static bool differs(nf_space *space, int64_t offset, int64_t bytes, bool *result) {
  *result = memcmp(space->shared + offset, space->memory + offset, (size_t)bytes) != 0;
  return true;
}

static bool (*launch_stage)(const nf_stage_launch *launch);

static bool load_stages(const char *path, nf_error *error) {
  void *library = dlopen(path, RTLD_NOW);
  launch_stage = library ? dlsym(library, "nanfuzz_launch_stage") : NULL;
  return launch_stage || nf_cannot_test(error, "cannot load the device's judge: %s", dlerror());
}

static bool launch(nf_space *space, const nf_stage_launch *stage) {
  space->failure = "the launch was refused";
  return launch_stage(stage);
}

const nf_device nf_cpu_device = {"CPU",
                                 open_cpu,
                                 attach,
                                 reserve,
                                 upload,
                                 download,
                                 nothing_to_wait_for,
                                 nothing_to_wait_for,
                                 differs,
                                 load_stages,
                                 launch};
