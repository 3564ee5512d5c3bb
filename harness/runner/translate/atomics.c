#include "rewrite.h"

#include <string.h>

static void append_atom(nf_arena *arena, nf_routine *r, nf_instruction i, bool is_red) {
  static const nf_operand nowhere = {NF_NAME, "_"};
  nf_operand all[5] = {nowhere};
  memcpy(all + is_red, i.operands, (size_t)i.count * sizeof *all);
  const char *rest = strchr(i.opcode, '.'), *vector = strstr(rest, ".v");
  const int count = vector ? vector[2] - '0' : 0;
  if (all[2].kind != NF_VECTOR || !count || all[2].count != count ||
      (!is_red && all[0].count != count)) {
    nf_append_like(arena, r, i, nf_arena_print(arena, "atom%s", rest), all, i.count + is_red);
    return;
  }
  const int size = strstr(rest, "x2") || strstr(rest, "f32") ? 4 : 2;
  nf_append_like(arena, r, i, "aligned",
                 (nf_operand[]){all[1], {NF_NUMBER, .number = (uint64_t)count * (uint64_t)size}},
                 2);
  const char *opcode = nf_arena_print(arena, "atom%.*s%s", (int)(vector - rest), rest, vector + 3);
  for (int k = 0; k < count; k++, all[1].number += (uint64_t)size)
    nf_append_like(
        arena, r, i, opcode,
        (nf_operand[]){is_red ? nowhere : all[0].items[k], all[1], all[2].items[k], all[3]},
        i.count + is_red);
}

void nf_split_atomics(nf_arena *arena, nf_routine *r) {
  const nf_instruction *code = r->code;
  const int count = r->count;
  r->code = NULL, r->count = 0;
  for (int k = 0; k < count; k++) {
    const nf_instruction *i = &code[k];
    const bool is_red = !i->label && strncmp(i->opcode, "red.", 4) == 0;
    if (!i->label && (is_red || strncmp(i->opcode, "atom.", 5) == 0) && i->count && i->count < 5)
      append_atom(arena, r, *i, is_red);
    else
      *NF_APPEND(arena, r->code, r->count) = *i;
  }
}
