#include "harness/base/util.h"

#include "harness/base/error.h"

#include <stdio.h>
#include <sys/random.h>
#include <time.h>

void *nf_checked(void *allocation) {
  if (!allocation) {
    fputs("nanfuzz: out of memory; a lower --max-bytes needs less\n", stderr);
    _Exit(NF_EXIT_CANNOT_TEST);
  }
  return allocation;
}

void *nf_buffer_reserve(nf_buffer *buffer, int64_t bytes) {
  if (!buffer->data || bytes > buffer->capacity || nf_is_spare(buffer->capacity, bytes)) {
    free(buffer->data);
    buffer->capacity = nf_max(bytes, nf_min(bytes + bytes / 8 + 4096, NF_KEPT_BYTES));
    buffer->data = nf_checked(malloc((size_t)buffer->capacity));
  }
  return buffer->data;
}

double nf_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

uint64_t nf_entropy(void) {
  uint64_t bits = 0;
  return getrandom(&bits, sizeof bits, 0) > 0 ? bits : (uint64_t)(nf_now() * 1e9);
}
