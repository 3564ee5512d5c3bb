// The translator's memory, which is all freed at once, and its way out on an error.
#ifndef NF_PTX_ARENA_H
#define NF_PTX_ARENA_H

#include <setjmp.h>
#include <stddef.h>

typedef struct {
  struct nf_chunk *chunks;
  jmp_buf on_error;
  char error[512];
} nf_arena;

// Returns zeroed memory.
void *nf_arena_take(nf_arena *arena, size_t bytes);
__attribute__((format(printf, 2, 3))) char *nf_arena_print(nf_arena *arena, const char *format,
                                                           ...);
void nf_arena_free(nf_arena *arena);
// Sets `error`, and jumps.
__attribute__((format(printf, 2, 3), noreturn)) void nf_arena_fail(nf_arena *arena,
                                                                   const char *format, ...);

// A list is a pointer and a count. This makes room for one more at its end, and gives that one.
#define NF_APPEND(arena, items, count)                                                             \
  ((items) = nf_arena_grow(arena, items, count, sizeof(__typeof__(*(items)))), &(items)[(count)++])
void *nf_arena_grow(nf_arena *arena, void *items, int count, size_t size);

#endif
