#include "harness/execute/device.h"

#include <dlfcn.h>
#include <string.h>

const char *nf_import_all(const char *name, const nf_import *functions, int count) {
  void *library = dlopen(name, RTLD_NOW);
  for (int i = 0; library && i < count; i++) {
    void *function = dlsym(library, functions[i].name);
    memcpy(functions[i].slot, &function, sizeof function);
    if (!function)
      library = NULL;
  }
  return library ? NULL : dlerror();
}

bool nf_differs_in_parts(nf_part_reader *read_part, nf_space *space, int64_t offset, int64_t bytes,
                         bool *result) {
  *result = false;
  for (int64_t end = offset + bytes, part; offset < end && !*result; offset += part) {
    part = nf_min(end - offset, 16 << 20);
    void *readback = nf_buffer_reserve(&space->readback, part);
    if (!read_part(space, readback, offset, part))
      return false;
    *result = memcmp(readback, space->shared + offset, (size_t)part) != 0;
  }
  return true;
}
