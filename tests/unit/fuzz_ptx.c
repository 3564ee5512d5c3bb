// The PTX translator, for fuzz_readers.c. It stands alone, and some of its names are the harness's
// too.
#include "harness/base/text.h"
#include "harness/runner/translate/emit.h"

#include <stdlib.h>
#include <string.h>

char *read_ptx(const char *data, size_t size) {
  static nf_arena arena;
  static nf_text text;
  nf_text_open(&text);
  if (!setjmp(arena.on_error))
    nf_emit_unit(nf_parse_ptx(&arena, memcpy(nf_arena_take(&arena, size + 1), data, size)),
                 &(nf_emit_options){"load", "", (const char *const[]){NULL}}, text.out);
  nf_arena_free(&arena);
  free(nf_text_close(&text));
  return NULL;
}
