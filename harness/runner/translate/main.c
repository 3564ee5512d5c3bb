// Turns PTX on stdin into C on stdout.
//
//   translate [--late] LOADER TOOLKIT [KERNEL...]    as in nf_emit_options
//   translate --forms
//   translate --lanes                                stdin has opcodes; see nf_emit_lanes
//
// Exit status: 0, or 3 for PTX that it cannot take.
#include "emit.h"

#include <string.h>

enum { MOST_BYTES = 1 << 30 };

static const char *read_all(nf_arena *arena, FILE *in) {
  size_t size = 1 << 20, used = 0;
  char *text = nf_arena_take(arena, size + 1);
  while ((used += fread(text + used, 1, size - used, in)) == size) {
    if (size >= MOST_BYTES)
      nf_arena_fail(arena, "it is over 1 GiB");
    text = memcpy(nf_arena_take(arena, 2 * size + 1), text, size);
    size *= 2;
  }
  if (strlen(text) < used)
    nf_arena_fail(arena, "it holds a NUL byte");
  return text;
}

int main(int argc, char **argv) {
  static nf_arena arena;
  if (setjmp(arena.on_error)) {
    fprintf(stderr, "the CPU runner cannot take this PTX: %s\n", arena.error);
    return 3;
  }
  const int late = argc > 1 && strcmp(argv[1], "--late") == 0;
  if (argc == 2 && strcmp(argv[1], "--forms") == 0)
    nf_list_forms(&arena, stdout);
  else if (argc == 2 && strcmp(argv[1], "--lanes") == 0)
    nf_emit_lanes(&arena, read_all(&arena, stdin), stdout);
  else if (argc >= 3 + late)
    nf_emit_unit(nf_parse_ptx(&arena, read_all(&arena, stdin)),
                 &(nf_emit_options){argv[1 + late], argv[2 + late],
                                    (const char *const *)argv + 3 + late, late},
                 stdout);
  else
    nf_arena_fail(&arena, "usage: translate LOADER TOOLKIT [KERNEL...] <PTX >C");
  nf_arena_free(&arena);
  return fflush(stdout) == 0 ? 0 : 3;
}
