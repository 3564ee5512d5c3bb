// PTX's grammar: declarations, routines and instructions.
#include "lexer.h"
#include "names.h"

#include <stdlib.h>
#include <string.h>

static const uint64_t most_bytes = 1ULL << 30; // of one variable

typedef struct {
  nf_lexer in;
  nf_names names;
  nf_module *module;
  nf_arena *arena;
  const nf_place *place;
} parser;

static nf_operand parse_operand(parser *p);

static nf_operand parse_items(parser *p, nf_operand_kind kind, const char *closing) {
  nf_operand list = {kind};
  nf_descend(&p->in);
  while (!nf_accept(&p->in, closing)) {
    if (list.count)
      nf_expect(&p->in, ",");
    const nf_operand item = parse_operand(p);
    *NF_APPEND(p->arena, list.items, list.count) = item;
  }
  p->in.depth--;
  return list;
}

static bool sees_name(const nf_lexer *in) { return in->kind == NF_WORD && !nf_sees(in, "WARP_SZ"); }

static nf_operand parse_name(parser *p) {
  nf_lexer *in = &p->in;
  nf_operand o = {NF_NAME, .is_negated = nf_accept(in, "!")};
  o.name = nf_expect_kind(in, NF_WORD, "a name");
  if (nf_accept(in, "|"))
    *NF_APPEND(p->arena, o.items, o.count) =
        (nf_operand){NF_NAME, nf_expect_kind(in, NF_WORD, "a predicate")};
  else if (nf_sees(in, "+") || nf_sees(in, "-"))
    o.number = nf_parse_constant(in).number;
  return o;
}

static nf_operand parse_operand(parser *p) {
  nf_lexer *in = &p->in;
  if (nf_accept(in, "{"))
    return parse_items(p, NF_VECTOR, "}");
  if (nf_accept(in, "[")) { // one of several parts, as a texture has, is left a list
    nf_operand o = parse_items(p, NF_LIST, "]");
    if (o.count != 1 || o.items->kind > NF_NUMBER)
      return o;
    return (nf_operand){NF_ADDRESS, o.items->name, .number = o.items->number};
  }
  return sees_name(in) || nf_sees(in, "!") ? parse_name(p) : nf_parse_constant(in);
}

static void skip_statement(nf_lexer *in) {
  for (; !nf_accept(in, ";"); nf_advance(in))
    if (in->kind == NF_END)
      nf_unexpected(in, "\";\"");
}

static void append_bytes(parser *p, nf_symbol *v, uint64_t value, int bytes) {
  for (int i = 0; i < bytes; i++, value >>= 8)
    *NF_APPEND(p->arena, v->image, v->image_bytes) = (unsigned char)value;
}

// NAME, generic(NAME) and either with an offset.
static void parse_relocation(parser *p, nf_symbol *v, uint64_t mask) {
  nf_lexer *in = &p->in;
  const bool is_generic = nf_accept(in, "generic") && nf_accept(in, "(");
  nf_relocation r = {(uint64_t)v->image_bytes, parse_name(p), v->type->bits / 8,
                     mask ? __builtin_ctzll(mask) : 0};
  if (is_generic)
    nf_expect(in, ")");
  if (nf_sees(in, "+"))
    r.target.number = nf_parse_constant(in).number;
  nf_resolve(&p->names, 0, &r.target);
  *NF_APPEND(p->arena, v->relocations, v->relocation_count) = r;
  append_bytes(p, v, 0, r.bytes);
}

static void parse_initial_value(parser *p, nf_symbol *v) {
  nf_lexer *in = &p->in;
  if (nf_accept(in, "{")) {
    nf_descend(in);
    for (bool is_first = true; !nf_accept(in, "}"); is_first = false) {
      if (!is_first)
        nf_expect(in, ",");
      parse_initial_value(p, v);
    }
    in->depth--;
  } else if (sees_name(in)) {
    parse_relocation(p, v, 0);
  } else {
    const nf_operand n = nf_parse_constant(in);
    if (nf_accept(in, "(")) { // a mask, for one byte of an address
      parse_relocation(p, v, n.number);
      nf_expect(in, ")");
    } else {
      append_bytes(p, v, nf_bits_as(&n, v->type), v->type->bits / 8);
    }
  }
}

// What stands between a state space and the first name.
static nf_symbol parse_attributes(parser *p, nf_class class) {
  nf_lexer *in = &p->in;
  nf_symbol v = {.class = class, .argument = -1};
  uint64_t width = 1;
  bool is_pointer = false;
  while (in->kind == NF_DIRECTIVE) {
    const char *word = nf_advance(in) + 1;
    if (strcmp(word, "align") == 0) {
      const uint64_t alignment = nf_parse_count(in, 1 << 16);
      v.alignment = is_pointer ? v.alignment : alignment;
    } else if (strcmp(word, "attribute") == 0) {
      nf_expect(in, "(");
      v.is_managed = nf_accept(in, ".managed");
      nf_expect(in, ")");
    } else if (word[0] == 'v' && word[1] && strchr("248", word[1]) && !word[2]) {
      width = (uint64_t)word[1] - '0';
    }
    is_pointer |= strcmp(word, "ptr") == 0;
    v.type = nf_type_named(word) ? nf_type_named(word) : v.type;
  }
  v.bytes = width * (uint64_t)(v.type ? (v.type->bits + 7) / 8 : 8);
  v.alignment = v.alignment ? v.alignment : v.bytes;
  v.type = class == NF_REGISTER && width > 1 ? NULL : v.type;
  return v;
}

static nf_symbol *parse_declarator(parser *p, int scope, nf_symbol v) {
  nf_lexer *in = &p->in;
  v.name = nf_expect_kind(in, NF_WORD, "a name");
  if (v.class == NF_REGISTER && nf_accept(in, "<")) {
    v.family = nf_parse_count(in, UINT32_MAX);
    nf_expect(in, ">");
  }
  for (; nf_accept(in, "["); nf_expect(in, "]"))
    if ((v.bytes *= nf_sees(in, "]") ? 0 : nf_parse_count(in, most_bytes)) > most_bytes)
      nf_arena_fail(p->arena, "line %d: a variable of over 1 GiB", in->line);
  nf_symbol *declared = nf_declare(&p->names, scope, v);
  if (declared->class == NF_GLOBAL && declared->type && nf_accept(in, "=")) {
    parse_initial_value(p, declared);
    if (declared->bytes < (uint64_t)declared->image_bytes)
      declared->bytes = (uint64_t)declared->image_bytes;
  }
  return declared;
}

static bool accept_space(nf_lexer *in, nf_class *class) {
  static const char *const spaces[] = {".reg", ".global", ".shared", ".local", ".param"};
  *class = NF_GLOBAL;
  if (nf_accept(in, ".const"))
    return true;
  for (*class = NF_REGISTER; *class <= NF_PARAMETER; ++*class)
    if (nf_accept(in, spaces[*class]))
      return true;
  return false;
}

static void parse_variables(parser *p, int scope, nf_class class, bool is_extern) {
  nf_symbol v = parse_attributes(p, class);
  v.is_extern = is_extern;
  do
    parse_declarator(p, scope, v);
  while (nf_accept(&p->in, ","));
  nf_expect(&p->in, ";");
}

static void parse_position(nf_lexer *in, nf_place *place) {
  place->file = nf_parse_count(in, UINT32_MAX);
  place->line = nf_parse_count(in, UINT32_MAX);
  place->column = nf_parse_count(in, UINT32_MAX);
}

// An inlined_at position is looked up among the recent ones, to find its own callers.
static void parse_location(parser *p) {
  nf_place *place = nf_arena_take(p->arena, 2 * sizeof *place), *at = place + 1;
  parse_position(&p->in, place);
  while (nf_accept(&p->in, ",")) {
    if (nf_accept(&p->in, "inlined_at")) {
      parse_position(&p->in, at);
      place->caller = at;
    } else {
      nf_expect(&p->in, "function_name");
      parse_name(p);
    }
  }
  const nf_place *earlier = place->caller ? p->place : NULL;
  for (int i = 0; earlier && place->caller == at && i < 4096; i++, earlier = earlier->previous)
    if (earlier->file == at->file && earlier->line == at->line && earlier->column == at->column)
      place->caller = earlier;
  place->previous = p->place;
  p->place = place;
}

static void parse_label(parser *p, int scope, const char *name) {
  nf_routine *r = p->names.routine;
  nf_symbol *label = nf_declare(&p->names, scope, (nf_symbol){name, NF_LABEL, .argument = -1});
  *NF_APPEND(p->arena, r->code, r->count) = (nf_instruction){label, .scope = scope};
  if (nf_accept(&p->in, ".branchtargets"))
    label->targets = parse_items(p, NF_LIST, ";");
  else if (nf_accept(&p->in, ".callprototype") || nf_accept(&p->in, ".calltargets"))
    skip_statement(&p->in);
}

static void parse_instruction(parser *p, int scope) {
  nf_lexer *in = &p->in;
  nf_instruction i = {.scope = scope, .place = p->place};
  if (nf_accept(in, "@"))
    i.guard = parse_name(p);
  i.opcode = nf_expect_kind(in, NF_WORD, "an instruction");
  if (!i.guard.name && nf_accept(in, ":")) {
    parse_label(p, scope, i.opcode);
    return;
  }
  for (int parts = 0; in->kind == NF_DIRECTIVE && parts < 16; parts++)
    i.opcode = nf_arena_print(p->arena, "%s%s", i.opcode, nf_advance(in));
  const bool is_call = strncmp(i.opcode, "call", 4) == 0;
  while (!nf_accept(in, ";")) {
    if (i.count)
      nf_expect(in, ",");
    const nf_operand o =
        is_call && nf_accept(in, "(") ? parse_items(p, NF_LIST, ")") : parse_operand(p);
    *NF_APPEND(p->arena, i.operands, i.count) = o;
  }
  *NF_APPEND(p->arena, p->names.routine->code, p->names.routine->count) = i;
}

static void parse_block(parser *p, int parent) {
  nf_lexer *in = &p->in;
  const int scope = nf_new_scope(&p->names, parent);
  nf_class class;
  nf_descend(in);
  while (!nf_accept(in, "}")) {
    if (nf_accept(in, "{"))
      parse_block(p, scope);
    else if (nf_accept(in, ".loc"))
      parse_location(p);
    else if (nf_accept(in, ".pragma"))
      skip_statement(in);
    else if (accept_space(in, &class))
      parse_variables(p, scope, class, false);
    else if (!nf_accept(in, ";"))
      parse_instruction(p, scope);
  }
  in->depth--;
}

static void parse_parameters(parser *p, int scope, int first) {
  nf_class class;
  for (int place = first; !nf_accept(&p->in, ")"); place++) {
    if (place > first)
      nf_expect(&p->in, ",");
    if (!accept_space(&p->in, &class))
      nf_unexpected(&p->in, "a parameter");
    parse_declarator(p, scope, parse_attributes(p, class))->argument = place;
    if (class != NF_PARAMETER || (first == 0 && place > 0))
      p->names.routine->refusal = "a function with parameters in registers, or several results";
  }
}

static void parse_tuning(parser *p, nf_routine *r) {
  while (p->in.kind == NF_DIRECTIVE) {
    const char *word = nf_advance(&p->in);
    uint64_t sizes[3] = {1, 1, 1};
    for (int i = 0; i < 3 && (i ? nf_accept(&p->in, ",") : p->in.kind == NF_LITERAL); i++)
      sizes[i] = nf_parse_count(&p->in, 1 << 16);
    if (strcmp(word, ".pragma") == 0)
      skip_statement(&p->in);
    else if (strcmp(word, ".maxntid") == 0)
      r->most_threads = sizes[0] * sizes[1] * sizes[2];
    else if (strcmp(word, ".reqntid") == 0)
      memcpy(r->block, sizes, sizeof sizes);
    else if (strcmp(word, ".reqnctapercluster") == 0 && sizes[0] * sizes[1] * sizes[2] > 1)
      r->refusal = "a kernel with clusters of blocks";
  }
}

static void parse_routine(parser *p, bool is_kernel) {
  nf_routine *r = p->names.routine = nf_arena_take(p->arena, sizeof *r);
  const int scope = nf_new_scope(&p->names, 0);
  r->is_kernel = is_kernel;
  if (!is_kernel && nf_accept(&p->in, "("))
    parse_parameters(p, scope, 0);
  const char *name = nf_expect_kind(&p->in, NF_WORD, "a function's name");
  r->symbol = nf_declare(&p->names, 0, (nf_symbol){name, NF_FUNCTION, .argument = -1});
  if (nf_accept(&p->in, "("))
    parse_parameters(p, scope, 1);
  parse_tuning(p, r);
  if (nf_accept(&p->in, ";"))
    return;
  nf_expect(&p->in, "{");
  r->symbol->routine = r;
  p->place = NULL;
  parse_block(p, scope);
  for (nf_instruction *i = r->code; i && i < r->code + r->count; i++) {
    nf_resolve(&p->names, i->scope, i->label ? &i->label->targets : &i->guard);
    for (int k = 0; k < i->count; k++)
      nf_resolve(&p->names, i->scope, &i->operands[k]);
  }
}

// nvcc writes each byte of a path that is not ASCII as an octal escape.
static const char *unescaped(parser *p, const char *text) {
  char *path = nf_arena_take(p->arena, strlen(text) + 1), *end = path;
  for (; *text; text++) {
    const bool is_octal = *text == '\\' && strspn(text + 1, "01234567") >= 3;
    text += *text == '\\' && text[1];
    *end++ = (char)(is_octal ? (text[0] & 7) << 6 | (text[1] & 7) << 3 | (text[2] & 7) : *text);
    text += is_octal ? 2 : 0;
  }
  return path;
}

static void parse_file(parser *p) {
  nf_file file = {nf_parse_count(&p->in, UINT32_MAX)};
  file.path = unescaped(p, nf_expect_kind(&p->in, NF_STRING, "a path"));
  while (nf_accept(&p->in, ","))
    nf_parse_constant(&p->in);
  *NF_APPEND(p->arena, p->module->files, p->module->file_count) = file;
}

static void parse_header(parser *p) {
  nf_lexer *in = &p->in;
  nf_expect(in, ".version");
  nf_expect_kind(in, NF_LITERAL, "a version");
  nf_expect(in, ".target");
  do {
    const char *target = nf_expect_kind(in, NF_WORD, "a target");
    if (strncmp(target, "sm_", 3) == 0)
      p->module->architecture = (int)(strtoul(target + 3, NULL, 10) % 10000);
  } while (nf_accept(in, ","));
  nf_expect(in, ".address_size");
  nf_expect(in, "64");
}

static void parse_top_level(parser *p) {
  nf_lexer *in = &p->in;
  const bool is_extern = nf_accept(in, ".extern");
  nf_class class;
  if (nf_accept(in, ".visible") || nf_accept(in, ".weak") || nf_accept(in, ".common"))
    return;
  if (nf_sees(in, ".entry") || nf_sees(in, ".func")) {
    parse_routine(p, strcmp(nf_advance(in), ".entry") == 0);
  } else if (nf_accept(in, ".file")) {
    parse_file(p);
  } else if (nf_accept(in, ".section")) { // for debuggers
    for (; !nf_accept(in, "}"); nf_advance(in))
      if (in->kind == NF_END)
        nf_unexpected(in, "\"}\"");
  } else if (nf_accept(in, ".pragma") || nf_accept(in, ".alias")) {
    skip_statement(in);
  } else if (!nf_sees(in, ".reg") && !nf_sees(in, ".local") && !nf_sees(in, ".param") &&
             accept_space(in, &class)) {
    parse_variables(p, 0, class, is_extern);
  } else {
    nf_unexpected(in, "a kernel, a function or a variable");
  }
}

nf_module *nf_parse_ptx(nf_arena *arena, const char *text) {
  nf_module *module = nf_arena_take(arena, sizeof *module);
  module->arena = arena;
  parser p = {nf_lexer_open(arena, text), nf_names_open(module), module, arena};
  parse_header(&p);
  while (p.in.kind != NF_END)
    parse_top_level(&p);
  return module;
}
