// Emits routines as data for the tracer (../runtime/steps.h). An instruction gets its usual C
// statement, with operands taken from an array, so that a traced run computes what any other does.
#include "emit.h"

#include <string.h>

enum { MOST_BLANKS = 272 }; // NF_MOST_OPERANDS

typedef struct {
  unsigned char *bytes;
  int count;
} code;

static void put(nf_emitter *e, code *c, uint64_t number) {
  for (; number >= 128; number >>= 7)
    *NF_APPEND(e->arena, c->bytes, c->count) = (unsigned char)(number | 128);
  *NF_APPEND(e->arena, c->bytes, c->count) = (unsigned char)number;
}

static void put_step(nf_emitter *e, code *c, nf_instruction *i, int label_edge) {
  const nf_symbol *guard = i->guard.symbol;
  const bool has_guard = guard && guard->class == NF_REGISTER && guard->type;
  e->blank_count = 0;
  e->special = NULL;
  const char *text = nf_c_step(e, i), *uses = "";
  if (e->is_refused || e->blank_count > MOST_BLANKS || (i->guard.name && !has_guard)) {
    text = "nf_ptx_unmodelled(\"this instruction, in a trace\", f->place);";
    e->blank_count = 0;
  }
  for (int k = 0; k < e->blank_count; k++)
    uses = NF_TEXT(e, "%s%s", uses, e->blanks[k].use);
  bool has_negation = false;
  for (int k = 0; k < i->count; k++)
    has_negation |= i->operands[k].is_negated;
  const char *row =
      NF_TEXT(e, "{%s, %s, %s, %d},", nf_c_string(e, i->opcode, strlen(i->opcode)),
              nf_c_string(e, uses, strlen(uses)),
              e->special ? nf_c_string(e, e->special, strlen(e->special)) : "0", has_negation);
  put(e, c, (uint64_t)nf_list_add(e->arena, &e->shapes, NF_TEXT(e, "%s\n%s", row, text)));
  put(e, c, (uint64_t)nf_line_number(e));
  put(e, c, has_guard ? 2 * (uint64_t)(guard->slot + 1) + i->guard.is_negated : 0);
  put(e, c, (uint64_t)label_edge);
  put(e, c, (uint64_t)i->edge);
  put(e, c, (uint64_t)i->comparison);
  for (int k = 0; k < e->blank_count; k++)
    put(e, c, e->blanks[k].number);
}

static int number_symbols(const nf_routine *r, nf_class class, int first) {
  for (int i = 0; i < r->symbol_count; i++)
    if (r->symbols[i]->class == class)
      r->symbols[i]->slot = first++;
  return first;
}

void nf_emit_steps(nf_emitter *e) {
  const nf_routine *r = e->routine;
  const int parameters = number_symbols(r, NF_PARAMETER, 0),
            registers = number_symbols(r, NF_REGISTER, parameters);
  int steps = 0;
  for (int i = 0; i < r->count; i++) {
    if (r->code[i].label)
      r->code[i].label->slot = steps;
    steps += !r->code[i].label;
  }
  code c = {0};
  e->writes_steps = true;
  for (int i = 0; i < r->count; i++)
    if (!r->code[i].label)
      put_step(e, &c, &r->code[i], i && r->code[i - 1].label ? r->code[i - 1].edge : 0);
  e->writes_steps = false;
  char *sizes = nf_arena_take(e->arena, (size_t)registers + 1);
  for (int i = 0; i < r->symbol_count; i++)
    if (r->symbols[i]->class == NF_REGISTER && r->symbols[i]->type)
      sizes[r->symbols[i]->slot] = (char)((r->symbols[i]->type->bits + 7) / 8);
  fprintf(e->out, "static nf_ptx_routine routine%d = {MACHINE, %s, %d, %d, %d, %s};\n",
          r->symbol->id, nf_c_string(e, (const char *)c.bytes, (size_t)c.count), steps, registers,
          parameters, nf_c_string(e, sizes, (size_t)registers));
}

void nf_emit_traced_call(nf_emitter *e) {
  const nf_routine *r = e->routine;
  fprintf(e->out, "nf_ptx_tracer->run(t, &routine%d, &(nf_ptx_frame){frame, %s}, (u8 *[]){",
          r->symbol->id, r->is_kernel ? "parameters" : "0");
  for (int i = 0; i < r->symbol_count; i++)
    if (r->symbols[i]->class == NF_PARAMETER)
      fprintf(e->out, "p%d, ", r->symbols[i]->id);
  fputs("0});\n", e->out);
}

// Each shape's text is its row, and on the next line its statement.
void nf_emit_machine(nf_emitter *e) {
  fputs("static const nf_ptx_shape shapes[] = {\n", e->out);
  for (int i = 0; i < e->shapes.count; i++)
    fprintf(e->out, "%.*s\n", (int)strcspn(e->shapes.texts[i], "\n"), e->shapes.texts[i]);
  fputs("{0}};\n\nstatic s64 perform(nf_thread *t, nf_ptx_frame *f, u32 shape, u128 *v) {\n"
        "const u32 frame = f->locals;\nu8 *const parameters = f->parameters;\n"
        "bool carry = f->carry;\nnf_shuffles shuffles;\nswitch (shape) {\n",
        e->out);
  for (int i = 0; i < e->shapes.count; i++)
    fprintf(e->out, "case %d: { %s } break;\n", i, strchr(e->shapes.texts[i], '\n') + 1);
  fputs("}\nf->carry = carry;\nreturn NF_GO_ON;\n}\n\n"
        "static const nf_ptx_machine machine = {shapes, lines, perform};\n",
        e->out);
}
