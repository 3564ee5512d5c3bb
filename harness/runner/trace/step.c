#include "harness/runner/trace/step.h"

#include "harness/base/util.h"

#include <stdio.h>

static u64 next_number(const char **code) {
  u64 number = 0;
  for (int shift = 0;; shift += 7) {
    const u8 byte = (u8) * (*code)++;
    number |= (u64)(byte & 127) << shift;
    if (byte < 128)
      return number;
  }
}

bool nf_step_has(const nf_step *s, const char *part) {
  for (const char *p = s->opcode; (p = strchr(p, '.')); p++)
    if (strcspn(p + 1, ".") == strlen(part) && strncmp(p + 1, part, strlen(part)) == 0)
      return true;
  return false;
}

// An opcode's first type is that of its result, and its last that of its operands.
static void note_types(nf_step *s) {
  static const struct {
    const char *name;
    nf_dtype type;
  } types[] = {{"f32", NF_F32},     {"f64", NF_F64},     {"f16", NF_F16}, {"bf16", NF_BF16},
               {"e4m3", NF_F8E4M3}, {"e5m2", NF_F8E5M2}, {"s8", NF_I8},   {"s16", NF_I16},
               {"s32", NF_I32},     {"s64", NF_I64},     {"u8", NF_U8},   {"u16", NF_U16},
               {"u32", NF_U32},     {"u64", NF_U64},     {"b8", NF_U8},   {"b16", NF_U16},
               {"b32", NF_U32},     {"b64", NF_U64},     {"b128", NF_U64}};
  int found = 0;
  s->type = s->made_type = NF_U8;
  s->lanes = 1;
  for (const char *p = s->opcode; (p = strchr(p, '.')); p++) {
    for (int i = 0; i < NF_COUNT(types); i++) {
      const size_t length = strlen(types[i].name);
      if (strncmp(p + 1, types[i].name, length) != 0)
        continue;
      s->type = types[i].type;
      s->made_type = found++ ? s->made_type : s->type;
      s->lanes = 1 + (p[1 + length] == 'x');
    }
  }
  s->bytes = nf_formats[s->type].size * s->lanes;
  s->lanes = nf_step_has(s, "v4") ? 4 : nf_step_has(s, "v2") ? 2 : s->lanes;
}

static nf_effect effect_of(const nf_step *s) {
  static const struct {
    const char *stem;
    nf_effect effect;
  } effects[] = {
      {"mov", NF_MOVED},    {"prmt", NF_MOVED},     {"shl", NF_MOVED},     {"shr", NF_MOVED},
      {"and", NF_MOVED},    {"cvt", NF_MOVED},      {"ld", NF_LOADED},     {"ldu", NF_LOADED},
      {"st", NF_STORED},    {"shfl", NF_SHUFFLED},  {"selp", NF_SELECTED}, {"min", NF_BEST},
      {"max", NF_BEST},     {"atom", NF_UPDATED},   {"red", NF_UPDATED},   {"setp", NF_COMPARED},
      {"set", NF_COMPARED}, {"testp", NF_COMPARED}, {"bra", NF_BRANCHED},  {"brx", NF_BRANCHED}};
  if (nf_step_is(s, "redux") && (nf_step_has(s, "min") || nf_step_has(s, "max")))
    return NF_BEST;
  for (int i = 0; i < NF_COUNT(effects); i++)
    if (nf_step_is(s, effects[i].stem))
      return effects[i].effect;
  return NF_COMPUTED;
}

static void classify(nf_step *s) {
  snprintf(s->stem, sizeof s->stem, "%.*s", (int)strcspn(s->opcode, "."), s->opcode);
  note_types(s);
  s->effect = effect_of(s);
  s->join = -1;
}

static void decode(const nf_ptx_machine *machine, const char **code, nf_step *s) {
  static nf_step recent[256]; // what their shapes alone decide
  const u32 shape = (u32)next_number(code);
  nf_step *like = &recent[shape % NF_COUNT(recent)];
  if (like->opcode != machine->shapes[shape].opcode) {
    *like = (nf_step){machine->shapes[shape].opcode};
    classify(like);
  }
  *s = *like;
  s->shape = shape;
  s->uses = machine->shapes[shape].uses;
  const u64 line = next_number(code);
  s->place = line ? &machine->lines[line - 1] : NULL;
  s->guard = (u32)next_number(code);
  s->label_edge = (u32)next_number(code);
  s->edge = (u32)next_number(code);
  s->comparison = (u32)next_number(code);
  s->count = (int)strlen(s->uses) / 3;
  s->operands = nf_alloc((size_t)(s->count + 1) * (sizeof(u64) + sizeof(u32)));
  s->constants = (u32 *)(s->operands + s->count);
  for (int i = 0; i < s->count; i++)
    s->operands[i] = next_number(code);
}

const nf_step *nf_part_of(nf_step *whole, const char *opcode) {
  nf_step **part = &whole->parts;
  while (*part && strcmp((*part)->opcode, opcode) != 0)
    part = &(*part)->parts;
  if (!*part) {
    *(*part = nf_alloc(sizeof **part)) = (nf_step){opcode, "", whole->place};
    classify(*part);
  }
  return *part;
}

int nf_successors(const nf_code *code, int at, int next[NF_MOST_OPERANDS + 1]) {
  const nf_step *s = &code->steps[at];
  int count = 0;
  for (int i = 0; i < s->count; i++)
    if (nf_use(s, i) == 'l')
      next[count++] = (int)s->operands[i];
  if (nf_step_is(s, "ret") || nf_step_is(s, "exit") || nf_step_is(s, "trap"))
    next[count++] = code->count;
  if (!count || s->guard)
    next[count++] = at + 1;
  return count;
}

static void find_ways_out(nf_code *code) {
  int next[NF_MOST_OPERANDS + 1];
  code->onward = nf_alloc((size_t)(code->count + 1) * sizeof(int));
  memset(code->onward, -1, (size_t)code->count * sizeof(int));
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (int at = code->count - 1; at >= 0; at--) {
      for (int i = code->onward[at] < 0 ? nf_successors(code, at, next) : 0; i--;) {
        if (code->onward[at] < 0 && code->onward[next[i]] >= 0) {
          code->onward[at] = next[i];
          has_grown = true;
        }
      }
    }
  }
}

const nf_code *nf_code_of(nf_ptx_routine *routine) {
  if (routine->decoded)
    return routine->decoded;
  nf_code *code = routine->decoded = nf_alloc(sizeof *code);
  code->count = (int)routine->steps;
  code->steps = nf_alloc((routine->steps + 1) * sizeof *code->steps);
  code->definitions = nf_alloc(routine->registers + 1);
  const char *text = routine->code;
  for (nf_step *s = code->steps; s < code->steps + code->count; s++) {
    decode(routine->machine, &text, s);
    for (int i = 0; i < s->count; i++)
      if (nf_use(s, i) == 'w' && code->definitions[s->operands[i]] < 2)
        code->definitions[s->operands[i]]++;
  }
  find_ways_out(code);
  return code;
}

static void note_rewritten(const nf_code *code, const nf_step *s, nf_step *branch) {
  for (int i = 0; i < s->count; i++) {
    bool is_new = nf_use(s, i) == 'w' && code->definitions[s->operands[i]] > 1;
    for (int k = 0; is_new && k < branch->rewritten_count; k++)
      is_new = branch->rewritten[k] != s->operands[i];
    if (is_new) {
      branch->rewritten =
          nf_realloc(branch->rewritten, (size_t)(branch->rewritten_count + 1) * sizeof(u32));
      branch->rewritten[branch->rewritten_count++] = (u32)s->operands[i];
    }
  }
}

// Finds the branch's post-dominator: the first step, on one path to the end, that no detour from
// the steps before it can bypass.
void nf_find_join(const nf_code *code, int branch) {
  enum { OFF_THE_WAY, VISITED = -1 };
  int *ranks = nf_alloc(2 * (size_t)(code->count + 1) * sizeof(int)),
      *stack = ranks + code->count + 1;
  int next[NF_MOST_OPERANDS + 1], at = branch, farthest = 2;
  for (int rank = 1; at >= 0 && !ranks[at]; at = at < code->count ? code->onward[at] : -1)
    ranks[at] = rank++;
  for (at = branch; at >= 0 && at < code->count && ranks[at] < farthest; at = code->onward[at]) {
    int depth = 0;
    stack[depth++] = at;
    while (depth) {
      const int own = stack[--depth];
      note_rewritten(code, &code->steps[own], &code->steps[branch]);
      for (int i = nf_successors(code, own, next); i--;) {
        farthest = ranks[next[i]] > farthest ? ranks[next[i]] : farthest;
        if (ranks[next[i]] == OFF_THE_WAY && next[i] < code->count) {
          ranks[next[i]] = VISITED;
          stack[depth++] = next[i];
        }
      }
    }
  }
  code->steps[branch].join = at < 0 ? code->count : at;
  free(ranks);
}
