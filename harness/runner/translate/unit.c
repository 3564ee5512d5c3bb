// A module as one C file: the routines that can be reached, and the tables of ../runtime/unit.h.
#include "emit.h"

#include "rewrite.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_STATIC_SHARED = 48 << 10, MOST_LOCAL = 512 << 10, MOST_PARAMETERS = 32764 };
enum { RECURSION_BYTES = 16 << 10, MOST_KERNELS_AT_ONCE = 8 };

typedef struct {
  nf_symbol **items;
  int count;
} symbols;

typedef struct {
  nf_emitter e;
  symbols variables, functions, kernels;
  int *visits; // for each symbol, the last walk that met it
  int walk;
} unit;

static void add(unit *u, symbols *list, nf_symbol *s) {
  *NF_APPEND(u->e.arena, list->items, list->count) = s;
}

static void visit(unit *u, symbols *found, nf_symbol *s) {
  if (s && u->visits[s->id] != u->walk &&
      (s->class == NF_FUNCTION || s->class == NF_GLOBAL || s->class == NF_SHARED)) {
    u->visits[s->id] = u->walk;
    add(u, found, s);
  }
}

// The functions and the variables that a kernel can come to, and itself.
static symbols reachable(unit *u, nf_symbol *kernel) {
  symbols found = {0};
  u->walk++;
  visit(u, &found, kernel);
  for (int i = 0; i < found.count; i++) {
    const nf_symbol *s = found.items[i];
    for (int k = 0; k < s->relocation_count; k++)
      visit(u, &found, s->relocations[k].target.symbol);
    for (int k = 0; s->routine && k < s->routine->count; k++)
      for (int o = 0; o < s->routine->code[k].count; o++)
        visit(u, &found, s->routine->code[k].operands[o].symbol);
  }
  return found;
}

// A pointer to a function may come from anywhere, such as the host or another kernel.
static void reach_pointed_at(unit *u, symbols *all) {
  const nf_module *m = u->e.module;
  for (int i = 0; i < m->symbol_count; i++) {
    if (m->symbols[i]->relocation_count) {
      const symbols more = reachable(u, m->symbols[i]);
      for (int k = 0; k < more.count; k++)
        add(u, all, more.items[k]);
    }
  }
}

static void note_reads(nf_operand *operands, int count, bool is_move) {
  for (nf_operand *o = operands; o && o < operands + count; o++) {
    if (o->symbol) {
      o->symbol->is_read = true;
      o->symbol->is_addressed |= is_move && o->kind == NF_NAME;
    }
    note_reads(o->items, o->count, false);
  }
}

static uint64_t round_up(uint64_t n, uint64_t step) {
  return step ? (n + step - 1) / step * step : n;
}

static bool is_in_frame(const nf_routine *r, const nf_symbol *s) {
  return s->class == NF_LOCAL ||
         (s->class == NF_PARAMETER && !r->is_kernel && s->is_addressed && s->argument >= 0);
}

// Places a kernel's parameters and any routine's local variables. Returns the size of its frame.
static uint64_t lay_out(unit *u, nf_routine *r) {
  uint64_t frame = 0, parameters = 0, stack = 0;
  for (int i = 0; i < r->symbol_count; i++) {
    nf_symbol *s = r->symbols[i];
    uint64_t *end = is_in_frame(r, s)                 ? &frame
                    : s->class != NF_PARAMETER        ? NULL
                    : r->is_kernel && s->argument > 0 ? &parameters
                                                      : &stack;
    if (end)
      *end = (s->offset = round_up(*end, s->alignment)) + s->bytes;
  }
  if (frame + stack > MOST_LOCAL || parameters > MOST_PARAMETERS)
    nf_arena_fail(u->e.arena, "%.300s has too much local memory, or too many parameters",
                  r->symbol->name);
  return round_up(frame, 16);
}

static void prepare(unit *u, nf_symbol *s) {
  if (s->is_reached || !s->routine)
    return;
  s->is_reached = true;
  s->slot = u->functions.count;
  nf_split_atomics(u->e.arena, s->routine);
  nf_fuse_products(u->e.arena, s->routine);
  if (!s->routine->is_kernel)
    add(u, &u->functions, s);
  for (int i = 0; i < s->routine->count; i++) {
    nf_instruction *code = &s->routine->code[i];
    const int first = code->count && strncmp(code->opcode, "atom", 4) == 0;
    if (code->label)
      note_reads(&code->label->targets, 1, false);
    else if (code->count)
      note_reads(code->operands + first, code->count - first,
                 strncmp(code->opcode, "mov", 3) == 0 || strncmp(code->opcode, "cvta", 4) == 0);
  }
  s->bytes = lay_out(u, s->routine);
}

static void add_variables(unit *u, nf_symbol **candidates, int count) {
  for (int i = 0; i < count; i++) {
    nf_symbol *s = candidates[i];
    if (s->class == NF_SHARED || (s->class == NF_GLOBAL && !s->is_extern)) {
      s->slot = u->variables.count;
      add(u, &u->variables, s);
    }
  }
}

static void emit_declarations(nf_emitter *e, bool is_traced) {
  const nf_routine *r = e->routine;
  fputs("bool carry = 0; nf_shuffles shuffles;\n", e->out);
  if (r->symbol->bytes)
    fprintf(e->out, "const u32 frame = nf_ptx_take_local(t, %" PRIu64 ");\n", r->symbol->bytes);
  else
    fputs("const u32 frame = 0;\n", e->out);
  for (int i = 0; i < r->symbol_count; i++) {
    const nf_symbol *s = r->symbols[i];
    if (s->class == NF_REGISTER && s->type && !is_traced)
      fprintf(e->out, "%s r%d = 0;\n",
              s->type->kind == 'p' ? "bool" : NF_TEXT(e, "u%d", s->type->bits), s->id);
    else if (s->class != NF_PARAMETER)
      continue;
    else if (s->argument < 0)
      fprintf(e->out, "_Alignas(16) u8 p%d[%" PRIu64 "];\n", s->id, s->bytes);
    else if (r->is_kernel)
      fprintf(e->out, "u8 *const p%d = parameters + %" PRIu64 ";\n", s->id, s->offset);
    else if (is_in_frame(r, s))
      fprintf(e->out,
              "u8 *const p%d = nf_pass_parameter(t->local + frame + %" PRIu64
              ", arguments[%d], %" PRIu64 ");\n",
              s->id, s->offset, s->argument, s->bytes);
    else
      fprintf(e->out, "u8 *const p%d = arguments[%d];\n", s->id, s->argument);
  }
}

// Emits a routine as wN, which hands its steps to the tracer, or as fN, which executes them.
static void emit_version(nf_emitter *e, nf_routine *r, bool is_traced) {
  e->routine = r;
  fprintf(e->out, "\n%s void %c%d(nf_thread *t, %s) {\n",
          is_traced      ? "__attribute__((cold, noinline)) static"
          : r->is_kernel ? "NF_INLINE"
                         : "static",
          is_traced ? 'w' : 'f', r->symbol->id, r->is_kernel ? "u8 *parameters" : "u8 **arguments");
  if (r->refusal) {
    fprintf(e->out, "nf_runner_unmodelled(\"%s\");\n}\n", r->refusal);
    return;
  }
  if (!is_traced)
    fprintf(e->out, "if (nf_ptx_tracer)\nreturn w%d(t, %s);\n", r->symbol->id,
            r->is_kernel ? "parameters" : "arguments");
  emit_declarations(e, is_traced);
  (is_traced ? nf_emit_traced_call : nf_emit_code)(e);
  fputs("end:;\n", e->out);
  const nf_symbol *result = r->symbol_count ? r->symbols[0] : NULL;
  if (result && result->argument == 0 && is_in_frame(r, result))
    fprintf(e->out, "nf_pass_parameter(arguments[0], p%d, %" PRIu64 ");\n", result->id,
            result->bytes);
  fprintf(e->out, "t->local_used -= %" PRIu64 ";\n}\n", r->symbol->bytes);
}

static void emit_routine(nf_emitter *e, nf_routine *r) {
  fprintf(e->out, "\nstatic nf_ptx_routine routine%d;", r->symbol->id);
  emit_version(e, r, true);
  emit_version(e, r, false);
  if (!r->refusal)
    nf_emit_steps(e);
}

static bool makes_copies(const nf_routine *r) {
  for (int i = 0; i < r->count; i++)
    if (r->code[i].opcode &&
        (strncmp(r->code[i].opcode, "cp.", 3) == 0 || strncmp(r->code[i].opcode, "wgmma", 5) == 0))
      return true;
  return false;
}

// With its threads' entry point.
static void emit_kernel_code(nf_emitter *e, nf_symbol *kernel, uint64_t local, bool copies) {
  emit_routine(e, kernel->routine);
  fprintf(e->out, "static void k%d(void *parameters) {\nnf_thread t;\nnf_begin(&t);\n", kernel->id);
  if (local)
    fprintf(e->out,
            "_Alignas(16) u8 local[%" PRIu64 "];\nt.local = local, t.local_bytes = sizeof local;\n",
            local);
  if (copies)
    fputs("nf_copies copies[NF_ASYNC_KINDS];\nt.copies = copies;\n"
          "for (int i = 0; i < NF_ASYNC_KINDS; i++)\n"
          "copies[i].done = copies[i].count = copies[i].groups = 0;\n",
          e->out);
  fprintf(e->out, "f%d(&t, parameters);\n%s}\n", kernel->id,
          copies ? "nf_ptx_wait_copies(&t, 0, -1);\nnf_ptx_wait_copies(&t, 1, -1);\n" : "");
}

// The same as a string, which is a C file of its own. See ../runtime/late_kernels.c.
static const char *late_kernel_code(unit *u, nf_symbol *kernel, uint64_t local, bool copies) {
  nf_emitter *e = &u->e;
  FILE *out = e->out;
  char *text = NULL;
  size_t size = 0;
  if (!(e->out = open_memstream(&text, &size)))
    nf_arena_fail(e->arena, "out of memory");
  fputs("#include \"kernel.h\"\nstatic nf_ptx_scope scope;\n#define variables scope.own_variables\n"
        "#define lines scope.own_lines\n#define outcomes scope.own_outcomes\n"
        "#define function_at scope.own_function_at\n#define MACHINE 0\n",
        e->out);
  for (int i = 0; i < u->functions.count; i++)
    fprintf(e->out, "#define f%d function_at(NF_CODE + %d, 0)\n", u->functions.items[i]->id, i);
  emit_kernel_code(e, kernel, local, copies);
  fprintf(e->out,
          "void nf_link(const nf_ptx_scope *given, nf_ptx_kernel *kernel) {\nscope = *given;\n"
          "kernel->run = k%d;\nkernel->routine = &routine%d;\n"
          "if (kernel->routine->code)\nkernel->routine->machine = scope.own_machine;\n}\n",
          kernel->id, kernel->id);
  fclose(e->out);
  e->out = out;
  const char *literal = nf_c_string(e, text, size);
  free(text);
  return literal;
}

// Returns its row of the table of kernels.
static const char *emit_kernel(unit *u, nf_symbol *kernel) {
  nf_emitter *e = &u->e;
  const nf_routine *r = kernel->routine;
  symbols reached = reachable(u, kernel);
  reach_pointed_at(u, &reached);
  const char *shared = "", *parameters = "";
  uint64_t local = 0, shared_bytes = 0;
  bool copies = false;
  u->walk++;
  for (int i = 0; i < reached.count; i++) {
    const nf_symbol *s = reached.items[i];
    local += s->routine ? s->bytes : 0;
    copies |= s->routine && makes_copies(s->routine);
    if (s->class == NF_SHARED && u->visits[s->id] != u->walk) {
      u->visits[s->id] = u->walk;
      shared = NF_TEXT(e, "%s%d, ", shared, s->slot);
      shared_bytes += s->bytes;
    }
  }
  if (shared_bytes > MOST_STATIC_SHARED)
    nf_arena_fail(e->arena,
                  "%.300s uses too much shared data: %" PRIu64 " bytes, and CUDA allows %d",
                  kernel->name, shared_bytes, MOST_STATIC_SHARED);
  local += local > kernel->bytes ? RECURSION_BYTES : 0;
  local = local < MOST_LOCAL ? local : MOST_LOCAL;
  for (int i = 0; i < r->symbol_count && r->symbols[i]->argument > 0; i++)
    parameters = NF_TEXT(e, "%s%" PRIu64 ", %" PRIu64 ", ", parameters, r->symbols[i]->offset,
                         r->symbols[i]->bytes);
  const bool is_late = e->options->may_be_late && u->kernels.count > MOST_KERNELS_AT_ONCE;
  const char *source = is_late ? late_kernel_code(u, kernel, local, copies) : "0";
  if (!is_late)
    emit_kernel_code(e, kernel, local, copies);
  const char *comparisons = "";
  for (int i = 0; i < r->comparison_count; i++)
    comparisons = NF_TEXT(e, "%s%d, ", comparisons, r->comparisons[i]);
  return NF_TEXT(e,
                 "{\"%s\", %s, (const int[]){%s-1}, (const int[]){%s-1}, %" PRIu32
                 ", {%d, %d, %d}, %d, (const int[]){%s-1}, %s, %s},\n",
                 kernel->name, is_late ? "0" : NF_TEXT(e, "k%d", kernel->id), parameters, shared,
                 r->most_threads < 1024 ? (uint32_t)r->most_threads : 0, (int)r->block[0],
                 (int)r->block[1], (int)r->block[2], (int)kernel->bytes, comparisons,
                 is_late ? "0" : NF_TEXT(e, "&routine%d", kernel->id), source);
}

static void emit_variables(unit *u) {
  nf_emitter *e = &u->e;
  fputs("static nf_ptx_variable variables[] = {\n", e->out);
  for (int i = 0; i < u->variables.count; i++) {
    const nf_symbol *v = u->variables.items[i];
    fprintf(e->out, "{\"%s\", %s, %" PRIu64 ", %d, %s, %d},\n", v->name,
            v->class == NF_SHARED ? v->is_extern ? "NF_IN_DYNAMIC" : "NF_IN_SHARED"
            : v->is_managed       ? "NF_IN_MANAGED"
                                  : "NF_IN_DEVICE",
            v->bytes, v->class == NF_SHARED && v->is_extern ? 1 : (int)v->alignment,
            nf_c_string(e, (const char *)v->image, (size_t)v->image_bytes), v->image_bytes);
  }
  fputs("{0}};\n\nstatic void link_variables(void) {\n", e->out);
  for (int i = 0; i < u->variables.count; i++) {
    const nf_symbol *v = u->variables.items[i];
    for (const nf_relocation *r = v->relocations; r && r < v->relocations + v->relocation_count;
         r++) {
      e->is_refused = !r->target.symbol;
      const char *target = e->is_refused ? "" : nf_c_address_of(e, r->target.symbol);
      fprintf(e->out,
              "nf_ptx_patch(variables[%d].address + %" PRIu64 ", (%s + 0x%" PRIx64
              "ULL) >> %d, %d);\n",
              i, r->at, e->is_refused ? "NF_CODE - 1" : target, r->target.number, r->shift,
              r->bytes < 8 ? r->bytes : 8);
    }
  }
  fputs("}\n", e->out);
}

static void emit_function_table(unit *u) {
  FILE *out = u->e.out;
  for (int i = 0; i < u->functions.count; i++)
    fprintf(out, "static nf_function f%d;\n", u->functions.items[i]->id);
  fputs("NF_INLINE nf_function *function_at(u64 address, const nf_line *place) {\n"
        "static nf_function *const all[] = {",
        out);
  for (int i = 0; i < u->functions.count; i++)
    fprintf(out, "f%d, ", u->functions.items[i]->id);
  fprintf(out,
          "0};\nif (address + 1 == NF_CODE)\nnf_ptx_unmodelled(\"a call of a function that this "
          "file lacks\", place);\n"
          "if (address - NF_CODE >= %d)\nnf_ptx_fault(\"a call through a bad pointer\", place);\n"
          "return all[address - NF_CODE];\n}\n",
          u->functions.count);
}

static bool is_omitted(const nf_emit_options *options, const char *name) {
  for (const char *const *p = options->omitted; *p; p++)
    if (strcmp(*p, name) == 0)
      return true;
  return false;
}

static void choose(unit *u) {
  const nf_module *m = u->e.module;
  symbols all = {0};
  add_variables(u, m->symbols, m->symbol_count);
  for (int i = 0; i < m->symbol_count; i++) {
    nf_symbol *s = m->symbols[i];
    if (s->routine)
      add_variables(u, s->routine->symbols, s->routine->symbol_count);
    if (!s->routine || !s->routine->is_kernel || is_omitted(u->e.options, s->name))
      continue;
    add(u, &u->kernels, s);
    const symbols reached = reachable(u, s);
    for (int k = 0; k < reached.count; k++)
      prepare(u, reached.items[k]);
  }
  reach_pointed_at(u, &all);
  for (int i = 0; i < all.count; i++)
    prepare(u, all.items[i]);
}

void nf_emit_unit(nf_module *m, const nf_emit_options *options, FILE *out) {
  unit u = {{m, m->arena, options, out},
            .visits = nf_arena_take(m->arena, (size_t)m->symbol_total * sizeof(int))};
  choose(&u);
  nf_mark_libraries(&u.e);
  // Two tables are used before their sizes are known, so they cannot be static.
  fprintf(out,
          "#include \"kernel.h\"\n\n#define lines %s_lines\n#define outcomes %s_outcomes\n"
          "extern NF_HIDDEN const nf_line lines[];\nextern NF_HIDDEN u8 outcomes[][NF_OUTCOMES];\n"
          "static const nf_ptx_machine machine;\n#define MACHINE &machine\n",
          options->loader, options->loader);
  emit_variables(&u);
  emit_function_table(&u);
  for (int i = 0; i < u.functions.count; i++)
    emit_routine(&u.e, u.functions.items[i]->routine);
  const char **rows = nf_arena_take(m->arena, (size_t)u.kernels.count * sizeof *rows);
  for (int i = 0; i < u.kernels.count; i++)
    rows[i] = emit_kernel(&u, u.kernels.items[i]);
  nf_emit_machine(&u.e);
  nf_emit_lines(&u.e);
  fputs("\nstatic nf_ptx_kernel kernels[] = {\n", out);
  for (int i = 0; i < u.kernels.count; i++)
    fputs(rows[i], out);
  fprintf(out,
          "{0}};\n\nstatic const nf_ptx_scope scope = {variables, lines, outcomes, &machine, "
          "function_at};\n"
          "void **%s(void) {\nstatic nf_ptx_unit unit = {%d, kernels, variables, %d, %d, "
          "link_variables, comparisons, outcomes, %d, &scope};\n"
          "return nf_ptx_load(&unit);\n}\n",
          options->loader, m->architecture, u.kernels.count, u.variables.count,
          u.e.comparisons.count);
}
