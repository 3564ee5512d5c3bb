#include "arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 1 << 16 };

struct nf_chunk {
  struct nf_chunk *next;
  size_t used, size;
  _Alignas(16) char bytes[];
};

void *nf_arena_take(nf_arena *arena, size_t bytes) {
  struct nf_chunk *chunk = arena->chunks;
  bytes = (bytes + 15) / 16 * 16;
  if (!chunk || bytes > chunk->size - chunk->used) {
    const size_t size = bytes > CHUNK_BYTES ? bytes : CHUNK_BYTES;
    if (!(chunk = calloc(1, sizeof *chunk + size)))
      nf_arena_fail(arena, "out of memory");
    chunk->next = arena->chunks;
    chunk->size = size;
    arena->chunks = chunk;
  }
  chunk->used += bytes;
  return chunk->bytes + chunk->used - bytes;
}

// A list doubles whenever its count is a power of two.
void *nf_arena_grow(nf_arena *arena, void *items, int count, size_t size) {
  if (count & (count - 1))
    return items;
  void *larger = nf_arena_take(arena, (count ? 2 * (size_t)count : 1) * size);
  return count ? memcpy(larger, items, (size_t)count * size) : larger;
}

char *nf_arena_print(nf_arena *arena, const char *format, ...) {
  va_list once, again;
  va_start(once, format);
  va_copy(again, once);
  const size_t size = (size_t)vsnprintf(NULL, 0, format, once) + 1;
  char *text = nf_arena_take(arena, size);
  vsnprintf(text, size, format, again);
  va_end(once);
  va_end(again);
  return text;
}

void nf_arena_fail(nf_arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(arena->error, sizeof arena->error, format, arguments);
  va_end(arguments);
  longjmp(arena->on_error, 1);
}

void nf_arena_free(nf_arena *arena) {
  for (struct nf_chunk *next; arena->chunks; arena->chunks = next) {
    next = arena->chunks->next;
    free(arena->chunks);
  }
}
