#include "names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// The C library's tables cannot live in an arena, and a repro builds this with no other library.
enum { BUCKETS = 1 << 16 };

struct nf_entry {
  int scope;
  nf_symbol *symbol;
  struct nf_entry *next;
};

const nf_type *nf_type_named(const char *name) {
  static const nf_type types[] = {
      {"pred", 'p', 1},    {"b8", 'b', 8},      {"b16", 'b', 16},   {"b32", 'b', 32},
      {"b64", 'b', 64},    {"b128", 'b', 128},  {"u8", 'u', 8},     {"u16", 'u', 16},
      {"u32", 'u', 32},    {"u64", 'u', 64},    {"s8", 's', 8},     {"s16", 's', 16},
      {"s32", 's', 32},    {"s64", 's', 64},    {"f16", 'f', 16},   {"f32", 'f', 32},
      {"f64", 'f', 64},    {"bf16", 'f', 16},   {"f16x2", 'f', 32}, {"bf16x2", 'f', 32},
      {"e4m3x2", 'f', 16}, {"e5m2x2", 'f', 16}, {"u16x2", 'u', 32}, {"s16x2", 's', 32}};
  for (size_t i = 0; i < sizeof types / sizeof *types; i++)
    if (strcmp(types[i].name, name) == 0)
      return &types[i];
  return NULL;
}

nf_names nf_names_open(nf_module *module) {
  nf_names names = {module, .buckets = nf_arena_take(module->arena, BUCKETS * sizeof(void *))};
  nf_new_scope(&names, -1);
  return names;
}

int nf_new_scope(nf_names *names, int parent) {
  *NF_APPEND(names->module->arena, names->parents, names->scope_count) = parent;
  return names->scope_count - 1;
}

static struct nf_entry **bucket(const nf_names *names, int scope, const char *name, size_t length) {
  uint32_t hash = (uint32_t)scope * 2654435761U;
  for (size_t i = 0; i < length; i++)
    hash = (hash ^ (unsigned char)name[i]) * 16777619;
  return &names->buckets[(hash ^ hash >> 16) % BUCKETS];
}

static nf_symbol *find(const nf_names *names, int scope, const char *name, size_t length,
                       bool is_family) {
  for (const struct nf_entry *e = *bucket(names, scope, name, length); e; e = e->next)
    if (e->scope == scope && (e->symbol->family > 0) == is_family &&
        strncmp(e->symbol->name, name, length) == 0 && !e->symbol->name[length])
      return e->symbol;
  return NULL;
}

nf_symbol *nf_declare(nf_names *names, int scope, nf_symbol like) {
  nf_module *m = names->module;
  const size_t length = strlen(like.name);
  nf_symbol *symbol = find(names, scope, like.name, length, like.family > 0);
  if (symbol && (symbol->class != like.class || scope))
    nf_arena_fail(m->arena, "%.200s is declared twice", like.name);
  if (symbol && (like.is_extern || like.class == NF_FUNCTION))
    return symbol;
  like.id = symbol ? symbol->id : m->symbol_total++;
  if (!symbol) {
    struct nf_entry **first = bucket(names, scope, like.name, length),
                    *entry = nf_arena_take(m->arena, sizeof *entry);
    *entry = (struct nf_entry){scope, symbol = nf_arena_take(m->arena, sizeof like), *first};
    *first = entry;
    if (!scope)
      *NF_APPEND(m->arena, m->symbols, m->symbol_count) = symbol;
    else if (!like.family)
      *NF_APPEND(m->arena, names->routine->symbols, names->routine->symbol_count) = symbol;
  }
  *symbol = like;
  return symbol;
}

// One of the registers %r<N> is declared when it is first named.
static nf_symbol *look_up(nf_names *names, int scope, const char *name) {
  const size_t length = strlen(name);
  size_t stem = length;
  while (stem && isdigit((unsigned char)name[stem - 1]))
    stem--;
  for (; scope >= 0; scope = names->parents[scope]) {
    nf_symbol *symbol = find(names, scope, name, length, false);
    if (symbol)
      return symbol;
    const nf_symbol *family = scope && stem < length ? find(names, scope, name, stem, true) : NULL;
    if (family && strtoull(name + stem, NULL, 10) < family->family) {
      nf_symbol member = *family;
      member.name = name;
      member.family = 0;
      return nf_declare(names, scope, member);
    }
  }
  return NULL;
}

void nf_resolve(nf_names *names, int scope, nf_operand *operand) {
  operand->symbol = operand->name ? look_up(names, scope, operand->name) : NULL;
  for (int i = 0; i < operand->count; i++)
    nf_resolve(names, scope, &operand->items[i]);
}
