// Operands as C expressions. A register is a variable, of the unsigned type of its width.
#include "emit.h"

#include "lexer.h"

#include <inttypes.h>
#include <string.h>

const char *nf_refuse(nf_emitter *e) {
  e->is_refused = true;
  return "";
}

const char *nf_c_type(nf_emitter *e, const nf_type *type) {
  const bool is_signed = type->kind == 's' && !strchr(type->name, 'x');
  return type->kind == 'p' ? "bool" : NF_TEXT(e, "%c%d", is_signed ? 's' : 'u', type->bits);
}

const char *nf_c_string(nf_emitter *e, const char *text, size_t length) {
  char *literal = nf_arena_take(e->arena, 4 * length + 3), *p = literal;
  *p++ = '"';
  for (size_t i = 0; i < length; i++) {
    const unsigned char c = (unsigned char)text[i];
    p += snprintf(p, 5, c >= ' ' && c <= '~' && !strchr("\"\\?", c) ? "%c" : "\\%03o", c);
  }
  *p = '"';
  return literal;
}

// Each operand has one entry in the tracer's array `v`, however often the code names it.
static const char *blank(nf_emitter *e, const nf_operand *o, char use, uint64_t number) {
  for (int i = 0; o && i < e->blank_count; i++)
    if (e->blanks[i].source == o && e->blanks[i].use[0] == use)
      return NF_TEXT(e, "v[%d]", i);
  nf_blank added = {o, {use, '0', '0'}, number};
  for (int i = 0; i < e->instruction->count && i < 10; i++) {
    const nf_operand *whole = &e->instruction->operands[i];
    for (int k = -1; k < whole->count && k < 128; k++) {
      if (o == (k < 0 ? whole : &whole->items[k])) {
        added.use[1] = (char)('0' + i);
        added.use[2] = (char)('0' + k + (k < 0 || whole->kind == NF_NAME));
      }
    }
  }
  *NF_APPEND(e->arena, e->blanks, e->blank_count) = added;
  return NF_TEXT(e, "v[%d]", e->blank_count - 1);
}

const char *nf_c_number(nf_emitter *e, char use, uint64_t number) {
  return e->writes_steps ? NF_TEXT(e, "(u64)%s", blank(e, NULL, use, number))
                         : NF_TEXT(e, "0x%" PRIx64 "ULL", number);
}

const char *nf_c_parameter(nf_emitter *e, const nf_symbol *s) {
  return e->writes_steps ? NF_TEXT(e, "(u8 *)(u64)%s", blank(e, NULL, 'a', (uint64_t)s->slot))
                         : NF_TEXT(e, "p%d", s->id);
}

// There are no clusters: each block is one of its own.
static const char *special_register(nf_emitter *e, const char *name) {
  static const char *const registers[][2] = {
      {"%tid.", "t->tid."},
      {"%ntid.", "nf_runner_block_dim."},
      {"%ctaid.", "t->ctaid."},
      {"%nctaid.", "nf_runner_grid_dim."},
      {"%clusterid.", "t->ctaid."},
      {"%nclusterid.", "nf_runner_grid_dim."},
      {"%cluster_ctaid.", "(nf_runner_dim){0, 0, 0}."},
      {"%cluster_nctaid.", "(nf_runner_dim){1, 1, 1}."},
      {"%cluster_ctarank", "0"},
      {"%cluster_nctarank", "1"},
      {"%is_explicit_cluster", "0"},
      {"%laneid", "t->lane"},
      {"%warpid", "t->warp"},
      {"%nwarpid", "64"},
      {"%smid", "0"},
      {"%lanemask_eq", "1U << t->lane"},
      {"%lanemask_lt", "(1U << t->lane) - 1"},
      {"%lanemask_le", "(2U << t->lane) - 1"},
      {"%lanemask_gt", "-2U << t->lane"},
      {"%lanemask_ge", "-1U << t->lane"},
      {"%clock", "nf_ptx_clock()"},
      {"%clock64", "nf_ptx_clock()"},
      {"%globaltimer", "nf_ptx_clock()"},
      {"%globaltimer_lo", "nf_ptx_clock()"},
      {"%dynamic_smem_size", "nf_ptx_dynamic_bytes"},
      {"%total_smem_size", "nf_ptx_dynamic_bytes + nf_ptx_static_bytes"},
      {"%reserved_smem_offset_1", "NF_GROUPS_START"},
      {"%envreg1", "nf_ptx_grid_workspace >> 32"},
      {"%envreg2", "nf_ptx_grid_workspace"},
  };
  e->special = name;
  const size_t stem = strcspn(name, ".") + (strchr(name, '.') != NULL);
  const bool has_axis = name[stem - 1] == '.';
  if (has_axis && (!name[stem] || !strchr("xyz", name[stem]) || name[stem + 1]))
    return nf_refuse(e);
  for (size_t i = 0; i < sizeof registers / sizeof *registers; i++)
    if (strlen(registers[i][0]) == stem && strncmp(registers[i][0], name, stem) == 0)
      return NF_TEXT(e, "(%s%s)", registers[i][1], name + stem);
  return nf_refuse(e);
}

const char *nf_c_address_of(nf_emitter *e, const nf_symbol *s) {
  if (s->class == NF_FUNCTION && s->routine && !s->routine->is_kernel && s->is_reached)
    return NF_TEXT(e, "(NF_CODE + %d)", s->slot);
  if ((s->class == NF_GLOBAL && !s->is_extern) || s->class == NF_SHARED)
    return NF_TEXT(e, "variables[%d].address", s->slot);
  if (s->class == NF_PARAMETER && s->argument > 0 && e->routine->is_kernel)
    return NF_TEXT(e, "(NF_PARAMETERS + %" PRIu64 ")", s->offset);
  if (s->class == NF_LOCAL || (s->class == NF_PARAMETER && s->is_addressed && s->argument >= 0))
    return NF_TEXT(e, "(frame + %" PRIu64 "ULL)", s->offset);
  return nf_refuse(e);
}

static bool is_register(const nf_operand *o) {
  return o->symbol && o->symbol->class == NF_REGISTER && o->symbol->type;
}

static const char *c_register(nf_emitter *e, const nf_operand *o, char use) {
  return e->writes_steps ? blank(e, o, use, (uint64_t)o->symbol->slot)
                         : NF_TEXT(e, "r%d", o->symbol->id);
}

// The value of a named operand, plus its offset.
static const char *named_value(nf_emitter *e, const nf_operand *o) {
  const char *base = !o->name         ? "0"
                     : is_register(o) ? c_register(e, o, o->kind == NF_ADDRESS ? 'a' : 'r')
                     : o->symbol      ? nf_c_address_of(e, o->symbol)
                                      : special_register(e, o->name);
  return o->number ? NF_TEXT(e, "(%s + %s)", base, nf_c_number(e, 'o', o->number)) : base;
}

const char *nf_c_value(nf_emitter *e, const nf_operand *o, const nf_type *type) {
  if (o->kind == NF_NUMBER && e->writes_steps)
    return NF_TEXT(e, "(%s)%s", nf_c_type(e, type), blank(e, o, 'k', nf_bits_as(o, type)));
  if (o->kind == NF_NUMBER)
    return NF_TEXT(e, "(%s)0x%" PRIx64 "ULL", nf_c_type(e, type), nf_bits_as(o, type));
  // cp.async takes a predicate in place of a size, with another meaning.
  if (o->kind != NF_NAME || o->count ||
      (is_register(o) && (o->symbol->type->kind == 'p') != (type->kind == 'p')))
    return nf_refuse(e);
  return NF_TEXT(e, "(%s)%s%s", nf_c_type(e, type), o->is_negated ? "!" : "", named_value(e, o));
}

// A register that is wider than the type gets the value extended, as the type says.
const char *nf_c_assign(nf_emitter *e, const nf_operand *o, const nf_type *type,
                        const char *value) {
  if (o->kind == NF_NAME && strcmp(o->name, "_") == 0)
    return NF_TEXT(e, "(void)(%s);", value);
  if (o->kind != NF_NAME || !is_register(o))
    return nf_refuse(e);
  const char *width =
      o->symbol->type->kind == 'p' ? "(bool)" : NF_TEXT(e, "(u%d)", o->symbol->type->bits);
  return NF_TEXT(e, "%s = %s(%s)(%s);", c_register(e, o, 'w'), e->writes_steps ? width : "",
                 nf_c_type(e, type), value);
}

static int count_items(const nf_operand *list) { return list->kind == NF_VECTOR ? list->count : 1; }

static const nf_operand *item_of(const nf_operand *list, int i) {
  return list->kind == NF_VECTOR ? &list->items[i] : list;
}

const char *nf_c_registers(nf_emitter *e, const nf_operand *list, bool are_read) {
  const int count = count_items(list);
  const char *text = "";
  for (int i = 0; are_read && i < count && count <= 128; i++) {
    const nf_type *type = nf_type_named(item_of(list, i)->float_bits == 32 ? "b32" : "b64");
    text = NF_TEXT(e, "%s%s, ", text, nf_c_value(e, item_of(list, i), type));
  }
  return !count || count > 128
             ? nf_refuse(e)
             : NF_TEXT(e, "(nf_registers){%d, %d, (u64[%d]){%s}}",
                       (int)(list - e->instruction->operands), count, count, text);
}

const char *nf_c_assign_registers(nf_emitter *e, const nf_operand *list, const char *from) {
  const char *text = "";
  for (int i = 0; i < count_items(list) && !e->is_refused; i++)
    text = NF_TEXT(e, "%s%s", text,
                   nf_c_assign(e, item_of(list, i), nf_type_named("b64"),
                               NF_TEXT(e, "%s.items[%d]", from, i)));
  return text;
}

const char *nf_c_box(nf_emitter *e, const nf_operand *o) {
  if (o->kind != NF_LIST || o->count != 2 || count_items(&o->items[1]) > 5)
    return nf_refuse(e);
  const char *text = "";
  for (int i = 0; i < count_items(&o->items[1]); i++)
    text =
        NF_TEXT(e, "%s%s, ", text, nf_c_value(e, item_of(&o->items[1], i), nf_type_named("s32")));
  return NF_TEXT(e, "(nf_box){%s, %d, {%s}}", nf_c_value(e, o->items, nf_type_named("u64")),
                 count_items(&o->items[1]), text);
}

const char *nf_space_of(const nf_emitter *e, int which) {
  for (int k = 1; k < NF_MOST_SLOTS; k++) {
    const char *word = e->match.words[k], *space = NULL;
    if (strncmp(word, "shared", 6) == 0)
      space = "shared";
    else if (strncmp(word, "param", 5) == 0) // by address, a function's are in its frame
      space = e->routine->is_kernel || strcmp(word, "param::entry") == 0 ? "global" : "local";
    else if (strcmp(word, "local") == 0)
      space = "local";
    else if (strcmp(word, "global") == 0 || strcmp(word, "const") == 0)
      space = "global";
    if (space && which-- == 0)
      return space;
  }
  return "";
}

const char *nf_c_address(nf_emitter *e, const nf_operand *o, const char *space) {
  if (o->kind != NF_ADDRESS)
    return nf_refuse(e);
  if (!*space && o->symbol)
    space = o->symbol->class == NF_SHARED ? "shared" : o->symbol->class == NF_LOCAL ? "local" : "";
  return !*space || *space == 'g' ? NF_TEXT(e, "(u64)%s", named_value(e, o))
                                  : NF_TEXT(e, "(NF_%s + (u32)%s)", space, named_value(e, o));
}
