// Moves, loads and stores as C statements.
#include "emit.h"

#include <string.h>

// One of the equal parts that a vector cuts a type into.
static const nf_type *part_of(nf_emitter *e, const nf_operand *vector) {
  const int bits = e->match.types[0]->bits;
  return vector->count && bits % vector->count == 0
             ? nf_type_named(NF_TEXT(e, "b%d", bits / vector->count))
             : NULL;
}

const char *nf_c_move(nf_emitter *e) {
  if (e->instruction->count != 2)
    return nf_refuse(e);
  const nf_operand *to = e->instruction->operands, *from = to + 1;
  const nf_type *type = e->match.types[0];
  if (to->kind != NF_VECTOR && from->kind != NF_VECTOR)
    return nf_c_assign(e, to, type, nf_c_value(e, from, type));
  const nf_type *part = part_of(e, to->kind == NF_VECTOR ? to : from);
  if (!part)
    return nf_refuse(e);
  const char *whole = nf_c_type(e, type), *text = "0";
  if (to->kind != NF_VECTOR) {
    for (int i = 0; i < from->count; i++)
      text = NF_TEXT(e, "%s | (%s)%s << %d", text, whole, nf_c_value(e, &from->items[i], part),
                     i * part->bits);
    return nf_c_assign(e, to, type, text);
  }
  text = NF_TEXT(e, "const %s whole = %s;", whole, nf_c_value(e, from, type));
  for (int i = 0; i < to->count; i++)
    text = NF_TEXT(e, "%s %s", text,
                   nf_c_assign(e, &to->items[i], part, NF_TEXT(e, "whole >> %d", i * part->bits)));
  return text;
}

const char *nf_c_convert_address(nf_emitter *e) {
  if (e->instruction->count != 2)
    return nf_refuse(e);
  const nf_operand *to = e->instruction->operands;
  const nf_type *type = e->match.types[0];
  const char *space = nf_space_of(e, 0), *from = nf_c_value(e, to + 1, type);
  // The address of a kernel's parameter may have been kept in 32 bits.
  if (*space == 'g' &&
      (nf_match_has(&e->match, "param") || nf_match_has(&e->match, "param::entry")))
    from = NF_TEXT(e, "NF_PARAMETERS + (u32)%s", from);
  return nf_c_assign(e, to, type,
                     *space == 'g'                   ? from
                     : nf_match_has(&e->match, "to") ? NF_TEXT(e, "(u32)%s", from)
                                                     : NF_TEXT(e, "NF_%s + (u32)%s", space, from));
}

const char *nf_c_how(nf_emitter *e) {
  const nf_match *m = &e->match;
  const bool is_atomic = nf_match_has(m, "atom"), writes = is_atomic || nf_match_has(m, "st");
  const bool releases = nf_match_has(m, "release") || nf_match_has(m, "acq_rel"),
             acquires = nf_match_has(m, "acquire") || nf_match_has(m, "acq_rel");
  // A cache operator, such as .cg, makes no access strong.
  const bool is_strong = is_atomic || releases || acquires || nf_match_has(m, "volatile") ||
                         nf_match_has(m, "relaxed");
  return NF_TEXT(e, "0%s%s%s%s%s%s", writes ? "|NF_WRITES" : "", is_strong ? "|NF_STRONG" : "",
                 is_atomic ? "|NF_UPDATES" : "", releases ? "|NF_RELEASES" : "",
                 acquires ? "|NF_ACQUIRES" : "",
                 nf_match_has(m, "cta") || nf_match_has(m, "cluster") ? "|NF_IN_BLOCK" : "");
}

// Statements that set the host pointer `p`, and the address `a` unless it is a named parameter.
static const char *locate(nf_emitter *e, const nf_operand *address, int bytes, bool writes) {
  const nf_symbol *s = address->symbol;
  if (address->kind == NF_ADDRESS && s && s->class == NF_PARAMETER)
    return address->number > s->bytes || (uint64_t)bytes > s->bytes - address->number
               ? nf_refuse(e)
               : NF_TEXT(e, "u8 *p = %s + %s;", nf_c_parameter(e, s),
                         nf_c_number(e, 'n', address->number));
  const char *space = nf_space_of(e, 0);
  if (!writes && e->routine->is_kernel && strncmp(e->match.words[1], "param", 5) == 0)
    return NF_TEXT(e, "u8 *p = parameters + %s %% NF_PARAMETER_BANK;",
                   nf_c_address(e, address, space)); // past them, a GPU too reads what is there
  return NF_TEXT(e, "const u64 a = %s; u8 *p = nf_at%s(t, a, %d, %s, %s);",
                 nf_c_address(e, address, space),
                 *space == 's'   ? "_shared"
                 : *space == 'l' ? "_local"
                                 : "",
                 bytes, nf_c_how(e), nf_c_place(e));
}

const char *nf_c_load_or_store(nf_emitter *e) {
  const nf_match *m = &e->match;
  const bool writes = nf_match_has(m, "st");
  const int count = nf_match_has(m, "v4") ? 4 : 1 + nf_match_has(m, "v2");
  const int bytes = count * m->types[0]->bits / 8;
  if (e->instruction->count != 2 + nf_match_has(m, "L2::cache_hint") || bytes > 16)
    return nf_refuse(e);
  const nf_operand *data = &e->instruction->operands[writes],
                   *address = &e->instruction->operands[!writes];
  if ((data->kind == NF_VECTOR ? data->count : 1) != count)
    return nf_refuse(e);
  const bool is_private = *nf_space_of(e, 0) == 'l' || strncmp(m->words[1], "param", 5) == 0 ||
                          (address->symbol && address->symbol->class == NF_PARAMETER);
  const bool is_volatile = !is_private && nf_match_has(m, "volatile");
  // Old code counts on a warp's lanes making their volatile accesses in step, and on a GPU they do.
  const char *text = NF_TEXT(
      e, "%s%s",
      is_volatile ? NF_TEXT(e, "nf_ptx_converge(%s); ", nf_c_number(e, 'n', e->places++)) : "",
      locate(e, address, bytes, writes));
  const char *seen = "0";
  for (int i = 0; i < count; i++) {
    const nf_operand *item = data->kind == NF_VECTOR ? &data->items[i] : data;
    const char *cell = NF_TEXT(e, "((%s *)p)[%d]", nf_c_type(e, m->types[0]), i);
    text = writes ? NF_TEXT(e, "%s %s = %s;", text, cell, nf_c_value(e, item, m->types[0]))
                  : NF_TEXT(e, "%s %s", text, nf_c_assign(e, item, m->types[0], cell));
    seen = NF_TEXT(e, "%s + (u64)%s", seen, cell);
  }
  if (e->writes_steps)
    text = NF_TEXT(e, "%s if (nf_ptx_tracer) nf_ptx_tracer->access(t, p, %d);", text, bytes);
  const bool may_poll = is_volatile || nf_match_has(m, "relaxed") || nf_match_has(m, "acquire") ||
                        nf_match_has(m, "cv") || nf_match_has(m, "cg");
  return may_poll && !writes && !is_private
             ? NF_TEXT(e, "%s nf_ptx_check_spin(t, a, %s);", text, seen)
             : text;
}
