// Emits ../lockstep/lanes.h's functions, from the same table as all other code.
#include "emit.h"

#include <string.h>

static const char *storage_of(const nf_type *type) { return type->bits > 32 ? "u64" : "u32"; }

// Returns its row of the table.
static const char *emit_function(nf_emitter *e, char *opcode, int number) {
  const nf_match m = nf_match_form(e->arena, opcode, -1);
  if (!m.form || m.form->role != NF_COMPUTES || strlen(m.form->operands) > 5)
    nf_arena_fail(e->arena, "%.100s does not compute from up to three registers", opcode);
  nf_symbol registers[4];
  nf_operand operands[4];
  const int count = (int)strlen(m.form->operands) - 1;
  unsigned wide = 0;
  fprintf(e->out,
          "\nstatic void f%d(void *r0, const void *r1, const void *r2, const void *r3) {\n"
          "NF_EACH_LANE(lane) {\nu64 v[4];\n",
          number);
  for (int i = 0; i < count; i++) {
    const nf_type *type = nf_operand_type(&m, m.form->operands[i + (i > 0)]);
    registers[i] = (nf_symbol){"", NF_REGISTER, .type = type, .slot = i};
    operands[i] = (nf_operand){NF_NAME, "", &registers[i]};
    wide |= (unsigned)(type->bits > 32) << i;
  }
  e->blank_count = 0;
  const char *text = nf_c_step(e, &(nf_instruction){NULL, opcode, {0}, operands, count}), *end = "";
  for (int i = 0; i < e->blank_count; i++) {
    const int which = (int)e->blanks[i].number;
    const char *lane = NF_TEXT(e, "((%s *)r%d)[lane]", storage_of(registers[which].type), which);
    if (which)
      fprintf(e->out, "v[%d] = %s;\n", i, lane);
    else
      end = NF_TEXT(e, "%s = v[%d];", lane, i);
  }
  fprintf(e->out, "%s\n%s\n}\n}\n", text, end);
  return NF_TEXT(e, "{\"%s\", f%d, %d, %u},\n", opcode, number, count, wide);
}

void nf_emit_lanes(nf_arena *arena, const char *text, FILE *out) {
  nf_emitter e = {NULL, arena, NULL, out, .writes_steps = true};
  const char *rows = "";
  char *rest = NULL;
  int count = 0;
  fputs("#include \"harness/runner/lockstep/lanes.h\"\n", out);
  for (char *line = strtok_r(nf_arena_print(arena, "%s", text), "\n", &rest), *words; line;
       line = strtok_r(NULL, "\n", &rest))
    for (char *word = *line == '#' ? NULL : strtok_r(line, " ", &words); word;
         word = strtok_r(NULL, " ", &words))
      rows = nf_arena_print(arena, "%s%s", rows, emit_function(&e, word, count++));
  fprintf(out, "\nconst nf_lane_op nf_lane_ops[] = {\n%s{0}};\n", rows);
}
