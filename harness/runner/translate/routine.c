// A routine's instructions as C statements.
#include "emit.h"

#include "../runtime/modifiers.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { EDGE_FLAGS = 2048 }; // NF_EDGE_FLAGS

static bool has_result(const nf_form *form) { return strchr(form->operands, '='); }

static const char *source_operand(nf_emitter *e, int number) {
  const nf_form *form = e->match.form;
  const char letter = form->operands[has_result(form) ? number + 1 : number - 1];
  const nf_operand *o = &e->instruction->operands[has_result(form) ? number : number - 1];
  if (letter == 'a' || letter == 'g')
    return nf_c_address(e, o, nf_space_of(e, letter == 'g'));
  if (letter == 'l' || letter == 'x')
    return letter == 'l' ? nf_c_registers(e, o, true) : nf_c_box(e, o);
  return nf_c_value(e, o, nf_operand_type(&e->match, letter));
}

// The numbers of a word such as m16n8k8.
static const char *shape(nf_emitter *e) {
  const char *const *word = e->match.words, *text = "";
  while (word < e->match.words + NF_MOST_SLOTS - 1 && !(**word == 'm' && isdigit((*word)[1])))
    word++;
  char *rest = (char *)*word;
  for (const char *letter = "mnk"; *letter; letter++)
    text = *rest == *letter ? NF_TEXT(e, "%s, %lu", text, strtoul(rest + 1, &rest, 10) % 1024)
                            : nf_refuse(e);
  return e->is_refused || *rest ? nf_refuse(e) : text + 1;
}

static const char *placeholder(nf_emitter *e, char letter) {
  const nf_match *m = &e->match;
  const nf_symbol *result = e->instruction->count ? e->instruction->operands->symbol : NULL;
  switch (letter) {
  case 't':
  case 'w':
    return nf_c_type(e, nf_operand_type(m, letter));
  case 'B':
  case 'b':
    return NF_TEXT(e, "%d", m->types[letter == 'b']->bits);
  case 'S':
  case 's':
    return m->types[letter == 's']->kind == 's' ? "1" : "0";
  case 'M':
    return NF_TEXT(e, "0x%x", m->modifiers);
  case 'Z':
    return m->modifiers & NF_ftz ? "1" : "0";
  case 'P':
    return nf_c_place(e);
  case 'K':
    return nf_c_number(e, 'n', e->places++);
  case 'H':
    return nf_c_how(e);
  case 'A':
    return nf_match_has(m, "bar") || nf_match_has(m, "aligned") ? "1" : "0";
  case '0':
    return "result";
  case 'N':
    return shape(e);
  case 'U':
    return result && result->is_read ? "1" : "0";
  default:
    return source_operand(e, letter - '0');
  }
}

static const char *expand(nf_emitter *e, const char *code) {
  const int plain = (int)strcspn(code, "$@#");
  const char *mark = code + plain;
  if (!*mark)
    return code;
  const char *filled = *mark == '$'                     ? placeholder(e, mark[1])
                       : *mark == '@'                   ? e->match.words[mark[1] - '0']
                       : *e->match.words[mark[1] - '0'] ? "1"
                                                        : "0";
  return NF_TEXT(e, "%.*s%s%s", plain, code, filled, expand(e, mark + 2));
}

static const char *edge(nf_emitter *e, const char *outcome) {
  if (e->writes_steps)
    return "";
  e->edges += 1 + (*outcome != '\0');
  e->instruction->edge = (int)(e->edges % (EDGE_FLAGS - 1)) + 1;
  return NF_TEXT(e, "nf_ptx_edges[%d%s] = 1;", e->instruction->edge - 1, outcome);
}

// Notes how the operands compare, if they are floats that the user's source compares.
static const char *note_outcome(nf_emitter *e) {
  const nf_match *m = &e->match;
  const bool is_set = nf_match_has(m, "set");
  if (e->writes_steps ||
      !(is_set || nf_match_has(m, "setp") || nf_match_has(m, "min") || nf_match_has(m, "max")) ||
      m->form->role != NF_COMPUTES || m->types[is_set]->kind != 'f')
    return "";
  const int number = nf_comparison_number(e);
  e->instruction->comparison = number + 1;
  const char *type = m->types[is_set]->name, *text = "";
  for (int shift = 0; number >= 0 && shift <= (strchr(type, 'x') ? 16 : 0); shift += 16)
    text =
        NF_TEXT(e, "%soutcomes[%d][NF_OUTCOME(nf_%s(%s >> %d, 0), nf_%s(%s >> %d, 0))] = 1; ", text,
                number, type, source_operand(e, 1), shift, type, source_operand(e, 2), shift);
  return text;
}

// Both results are worked out before either is written, since they may be operands too.
static const char *from_table(nf_emitter *e) {
  const nf_form *form = e->match.form;
  const char *value = expand(e, form->code);
  if (!has_result(form))
    return NF_TEXT(e, "%s;", value);
  const nf_operand *to = e->instruction->operands;
  if (tolower(*form->operands) == 'l')
    return NF_TEXT(e, "const nf_registers result = %s; %s; %s",
                   nf_c_registers(e, to, *form->operands == 'L'), value,
                   nf_c_assign_registers(e, to, "result"));
  const nf_type *type = nf_operand_type(&e->match, form->operands[0]);
  // Most comparisons of floats lead to no branch, so each outcome counts as an edge.
  const bool is_watched = nf_match_has(&e->match, "setp") && e->match.types[0]->kind == 'f';
  if (!to->count && !is_watched)
    return nf_c_assign(e, to, type, value);
  if (to->count && !form->second)
    return nf_refuse(e);
  return NF_TEXT(
      e, "const %s result = %s; %s %s %s", nf_c_type(e, type), value,
      to->count ? nf_c_assign(e, to->items, nf_type_named("pred"), expand(e, form->second)) : "",
      nf_c_assign(e, to, type, "result"), is_watched ? edge(e, " + result") : "");
}

// A shuffle is deferred. Lanes synchronize once for all pending ones, when a result is needed.
static const char *note_shuffle(nf_emitter *e) {
  const nf_operand *to = e->instruction->operands;
  const char *text =
      NF_TEXT(e,
              "const s32 lane = %s; shuffles.items[%d].source = lane < 0 ? t->lane : (u32)lane; "
              "shuffles.items[%d].mask = %s; shuffles.items[%d].given = %s; %s",
              expand(e, e->match.form->code), e->pending_count, e->pending_count,
              source_operand(e, 4), e->pending_count, source_operand(e, 1),
              to->count ? nf_c_assign(e, to->items, nf_type_named("pred"), "lane >= 0") : "");
  nf_c_assign(e, to, e->match.types[0], "");
  if (!e->is_refused)
    e->pending[e->pending_count++] = to;
  return text;
}

static const char *make_shuffles(nf_emitter *e) {
  const char *text =
      e->pending_count
          ? NF_TEXT(e, "shuffles.count = %d; nf_ptx_shuffle(&shuffles);", e->pending_count)
          : "";
  for (int i = 0; i < e->pending_count; i++)
    text = NF_TEXT(e, "%s %s", text,
                   nf_c_assign(e, e->pending[i], nf_type_named("b32"),
                               NF_TEXT(e, "shuffles.items[%d].received", i)));
  e->pending_count = 0;
  return text;
}

static bool names_pending(const nf_emitter *e, const nf_operand *operands, int count) {
  for (const nf_operand *o = operands; o && o < operands + count; o++) {
    for (int i = 0; i < e->pending_count; i++)
      if (o->symbol == e->pending[i]->symbol && o->symbol)
        return true;
    if (names_pending(e, o->items, o->count))
      return true;
  }
  return false;
}

static bool can_pass_shuffles(const nf_emitter *e) {
  const nf_instruction *i = e->instruction;
  const nf_form *form = e->match.form;
  return form && !names_pending(e, i->operands, i->count) &&
         (form->role == NF_SHUFFLES ? !i->guard.name && e->pending_count < NF_MOST_PENDING
                                    : form->role == NF_COMPUTES || nf_match_has(&e->match, "mov"));
}

static const char *jump(nf_emitter *e, const nf_operand *to) {
  if (to->kind != NF_NAME || !to->symbol || to->symbol->class != NF_LABEL)
    return nf_refuse(e);
  return e->writes_steps ? NF_TEXT(e, "return %s;", nf_c_number(e, 'l', (uint64_t)to->symbol->slot))
                         : NF_TEXT(e, "goto L%d;", to->symbol->id);
}

static const char *jump_by_index(nf_emitter *e) {
  const nf_operand *o = e->instruction->operands;
  if (e->instruction->count != 2 || !o[1].symbol)
    return nf_refuse(e);
  const nf_operand *targets = &o[1].symbol->targets;
  const char *cases = "";
  for (int i = 0; i < targets->count && i < 4096; i++)
    cases = NF_TEXT(e, "%s case %d: %s", cases, i, jump(e, &targets->items[i]));
  return NF_TEXT(e, "switch (%s) {%s} nf_ptx_fault(\"a jump to nowhere\", %s);",
                 nf_c_value(e, o, nf_type_named("u32")), cases, nf_c_place(e));
}

static const char *parameter_list(nf_emitter *e, const nf_operand *list) {
  const char *text = "";
  for (int i = 0; i < list->count; i++) {
    const nf_symbol *s = list->items[i].symbol;
    text = s && s->class == NF_PARAMETER && i < 1024
               ? NF_TEXT(e, "%s%s, ", text, nf_c_parameter(e, s))
               : nf_refuse(e);
  }
  return text;
}

static const char *callee(nf_emitter *e, const nf_operand *o) {
  static const char *const library[] = {"vprintf", "__assertfail", "malloc", "free"};
  const nf_symbol *s = o->symbol;
  if (!s || s->class != NF_FUNCTION)
    return NF_TEXT(e, "function_at(%s, %s)", nf_c_value(e, o, nf_type_named("u64")), nf_c_place(e));
  if (s->routine)
    return s->routine->is_kernel ? nf_refuse(e) : NF_TEXT(e, "f%d", s->id);
  for (size_t i = 0; i < sizeof library / sizeof *library; i++)
    if (strcmp(s->name, library[i]) == 0)
      return NF_TEXT(e, "nf_ptx_%s", s->name);
  return nf_refuse(e);
}

// call (result), function, (arguments), prototype: all but the function may be missing.
static const char *call(nf_emitter *e) {
  const nf_operand *o = e->instruction->operands;
  const int count = e->instruction->count, at = count && o->kind == NF_LIST;
  if (at == count || (at && o->count > 1))
    return nf_refuse(e);
  return NF_TEXT(e, "%s(t, (u8 *[]){%s%s});", callee(e, &o[at]),
                 at && o->count ? parameter_list(e, o) : "0, ",
                 at + 1 < count && o[at + 1].kind == NF_LIST ? parameter_list(e, &o[at + 1]) : "");
}

static const char *statement(nf_emitter *e) {
  const nf_match *m = &e->match;
  if (!m->form)
    return nf_refuse(e);
  if (m->form->role != NF_HAS_EMITTER)
    return m->form->role == NF_SHUFFLES ? note_shuffle(e)
                                        : NF_TEXT(e, "%s%s", note_outcome(e), from_table(e));
  if (nf_match_has(m, "mov"))
    return nf_c_move(e);
  if (nf_match_has(m, "cvta"))
    return nf_c_convert_address(e);
  if (nf_match_has(m, "bra"))
    return e->instruction->count == 1 ? jump(e, e->instruction->operands) : nf_refuse(e);
  if (nf_match_has(m, "brx"))
    return jump_by_index(e);
  if (nf_match_has(m, "call"))
    return call(e);
  if (nf_match_has(m, "ret") || nf_match_has(m, "exit"))
    return !e->routine->is_kernel && !nf_match_has(m, "ret") ? nf_refuse(e)
           : e->writes_steps                                 ? "return NF_RETURN;"
                                                             : "goto end;";
  return nf_c_load_or_store(e);
}

// Where the opcode is modelled, it is an operand that is not: a special register, or a function
// of another file.
static const char *refusal(nf_emitter *e, const nf_instruction *i) {
  const char *what = NF_TEXT(e, "the PTX instruction %.200s", i->opcode);
  for (int k = 0; k < i->count && k < 8 && e->match.form; k++) {
    const nf_symbol *s = i->operands[k].symbol;
    if (i->operands[k].name && (!s || s->class == NF_FUNCTION || s->class == NF_GLOBAL))
      what = NF_TEXT(e, "%s, with %.200s", what, i->operands[k].name);
  }
  return NF_TEXT(e, "nf_ptx_unmodelled(%s, %s);", nf_c_string(e, what, strlen(what)),
                 nf_c_place(e));
}

static void match_instruction(nf_emitter *e, nf_instruction *written) {
  e->instruction = written;
  e->match = nf_match_form(e->arena, e->instruction->opcode, e->instruction->count);
  e->is_refused = false;
}

const char *nf_c_step(nf_emitter *e, nf_instruction *written) {
  match_instruction(e, written);
  const char *text = statement(e);
  return e->pending_count ? NF_TEXT(e, "%s %s", text, make_shuffles(e)) : text;
}

static void emit_instruction(nf_emitter *e, nf_instruction *i) {
  match_instruction(e, i);
  if (!can_pass_shuffles(e))
    fputs(make_shuffles(e), e->out);
  const char *guard = i->guard.name ? nf_c_value(e, &i->guard, nf_type_named("pred")) : "";
  guard = e->is_refused || !*guard ? "" : NF_TEXT(e, "if (%s) ", guard);
  const char *text = e->is_refused ? "" : statement(e);
  fprintf(e->out, "%s{ %s", guard, e->is_refused ? refusal(e, i) : text);
  if (*guard && e->match.form && e->match.form->role == NF_SHUFFLES)
    fputs(make_shuffles(e), e->out);
  fprintf(e->out, " }%s\n", *guard && strncmp(i->opcode, "bra", 3) == 0 ? edge(e, "") : "");
}

void nf_emit_code(nf_emitter *e) {
  for (int i = 0; i < e->routine->count; i++) {
    nf_instruction *next = &e->routine->code[i];
    if (next->label) {
      fputs(make_shuffles(e), e->out);
      e->instruction = next;
      fprintf(e->out, "L%d: %s\n", next->label->id, next->label->is_read ? edge(e, "") : ";");
    } else {
      emit_instruction(e, next);
    }
  }
  fputs(make_shuffles(e), e->out);
}
