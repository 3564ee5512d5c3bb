// ptxas fuses a `mul` that names no rounding if every use of its product, past moves and negations
// (but not those of a bfloat16), is an `add` or a `sub` of the same kind in the same basic block.
// Of two such products in one sum, it takes the first. These rules were read from the machine code
// of ptxas 13.0.
#include "rewrite.h"

#include <string.h>

enum { MOST_USES = 16, FARTHEST = 4096 };

// A sum of a product; or a move or a negation, whose register then holds the product too.
typedef struct {
  int at, operand; // the operand is 0 for a holder
  bool is_negated;
} use;

typedef struct {
  use *uses; // the `mul` itself is the first
  int count;
} product;

static void count_mentions(const nf_operand *operands, int count) {
  for (const nf_operand *o = operands; o && o < operands + count; o++) {
    if (o->symbol)
      o->symbol->mentions++;
    count_mentions(o->items, o->count);
  }
}

static bool mentions(const nf_operand *operands, int count, const nf_symbol *s) {
  for (const nf_operand *o = operands; s && o && o < operands + count; o++)
    if (o->symbol == s || mentions(o->items, o->count, s))
      return true;
  return false;
}

static bool has_stem(const nf_instruction *i, const char *stem, int operands) {
  return !i->label && i->count == operands && strncmp(i->opcode, stem, 4) == 0;
}

static bool is_fusable_mul(const nf_instruction *i) {
  if (!has_stem(i, "mul.", 3) || i->guard.name || !i->operands->symbol)
    return false;
  const char *type = i->opcode + (strncmp(i->opcode, "mul.ftz.", 8) == 0 ? 8 : 4);
  return nf_type_named(type) && nf_type_named(type)->kind == 'f';
}

static bool is_sum_for(const nf_instruction *i, const nf_instruction *mul) {
  const char *kind = mul->opcode + 4, *type = strrchr(mul->opcode, '.');
  if (!has_stem(i, "add.", 3) && !has_stem(i, "sub.", 3))
    return false;
  const size_t flags = (size_t)(type + 1 - kind);
  const char *own = i->opcode + 4 + flags;
  return strncmp(i->opcode + 4, kind, flags) == 0 &&
         strcmp(own + (strncmp(own, "sat.", 4) == 0 ? 4 : 0), type + 1) == 0;
}

// False if the instruction uses the product in a way that cannot be fused.
static bool note_use(nf_arena *arena, const nf_routine *r, product *p, int at, int *unseen) {
  const nf_instruction *i = &r->code[at], *mul = &r->code[p->uses->at];
  int found = 0;
  for (int k = 0, holders = p->count; k < holders; k++) {
    const use holder = p->uses[k];
    const nf_symbol *s = r->code[holder.at].operands->symbol;
    if (holder.operand || !mentions(i->operands, i->count, s))
      continue;
    const bool negates = has_stem(i, "neg.", 2) && !strstr(i->opcode, "bf16") &&
                         strcmp(i->opcode + 3, mul->opcode + 3) == 0;
    const bool passes_on = (negates || has_stem(i, "mov.", 2)) && !i->guard.name &&
                           i->operands[0].symbol && i->operands[1].symbol == s;
    if (found++ || mentions(i->operands, 1, s) || p->count == MOST_USES ||
        !(passes_on || (is_sum_for(i, mul) && i->operands[1].symbol != i->operands[2].symbol)))
      return false;
    *unseen += passes_on ? i->operands->symbol->mentions - 2 : -1;
    *NF_APPEND(arena, p->uses, p->count) =
        (use){at, passes_on ? 0 : 1 + (i->operands[2].symbol == s), holder.is_negated != negates};
  }
  return true;
}

// With no uses if it cannot be fused.
static product find_uses(nf_arena *arena, const nf_routine *r, int first) {
  const nf_operand *o = r->code[first].operands;
  product p = {0};
  *NF_APPEND(arena, p.uses, p.count) = (use){first};
  int unseen = o->symbol->mentions - 1;
  for (int at = first + 1; unseen && at < r->count && at < first + FARTHEST; at++) {
    const nf_instruction *i = &r->code[at];
    if (i->label || strncmp(i->opcode, "br", 2) == 0 || strncmp(i->opcode, "call", 4) == 0 ||
        !note_use(arena, r, &p, at, &unseen))
      return (product){0};
    if (i->count && i->operands->kind != NF_ADDRESS &&
        (mentions(i->operands, 1, o[1].symbol) || mentions(i->operands, 1, o[2].symbol)))
      break;
  }
  return unseen ? (product){0} : p;
}

// The product's register is free, so it takes a negated operand.
static void append_fused(nf_arena *arena, nf_routine *r, const nf_instruction *sum,
                         const nf_instruction *mul, use u) {
  const bool subtracts = *sum->opcode == 's', negates_rest = subtracts && u.operand == 1,
             negates_product = u.is_negated != (subtracts && u.operand == 2);
  const char *neg = nf_arena_print(arena, "neg%s", strrchr(mul->opcode, '.'));
  nf_operand all[] = {sum->operands[0], mul->operands[1], mul->operands[2],
                      sum->operands[3 - u.operand]};
  for (int k = 1; k < 4; k += 2) {
    if (k == 1 ? !negates_product : !negates_rest)
      continue;
    const nf_operand spare = k == 1 && negates_rest ? sum->operands[1] : mul->operands[0];
    nf_append_like(arena, r, *sum, neg, (nf_operand[]){spare, all[k]}, 2);
    all[k] = spare;
  }
  nf_append_like(arena, r, *sum, nf_arena_print(arena, "fma.rn%s", sum->opcode + 3), all, 4);
}

void nf_fuse_products(nf_arena *arena, nf_routine *r) {
  const nf_instruction *code = r->code;
  const int count = r->count;
  struct {
    product own;
    const nf_instruction *mul; // the one that takes this instruction over
    use as;
  } *notes = nf_arena_take(arena, (size_t)count * sizeof *notes);
  for (int k = 0; k < count; k++)
    count_mentions(code[k].operands, code[k].count);
  for (int k = 0; k < count; k++)
    notes[k].own = is_fusable_mul(&code[k]) ? find_uses(arena, r, k) : (product){0};
  for (int k = 0; k < count; k++) // a first operand claims its sum
    for (int i = 0; i < notes[k].own.count; i++)
      if (notes[k].own.uses[i].operand == 1)
        notes[notes[k].own.uses[i].at].as.operand = 1;
  for (int k = 0; k < count; k++) {
    product p = notes[k].own;
    for (int i = 0; i < p.count; i++)
      p.count = p.uses[i].operand == 2 && notes[p.uses[i].at].as.operand ? 0 : p.count;
    for (int i = 0; i < p.count; i++)
      notes[p.uses[i].at].mul = &code[k], notes[p.uses[i].at].as = p.uses[i];
  }
  r->code = NULL, r->count = 0;
  for (int k = 0; k < count; k++)
    if (!notes[k].mul)
      *NF_APPEND(arena, r->code, r->count) = code[k];
    else if (notes[k].as.operand)
      append_fused(arena, r, &code[k], notes[k].mul, notes[k].as);
}
