#include "reference/op.h"

#include <stdlib.h>

const nf_op_row *nf_ops[NF_MOST_OPS];
const nf_rule *nf_rules[NF_MOST_RULES];
int nf_op_count, nf_rule_count;
nf_op nf_kernel_op;

// It takes its arguments, shapes and parameters from the op that it is called like. One with no
// reference of its own takes any dtype, and works along one axis.
static void take_form(nf_op_row *op) {
  static nf_family families[NF_MOST_OPS];
  const nf_op_row *like = nf_ops[nf_op_named(op->like)];
  const nf_family *f = like->family;
  op->arguments = like->arguments;
  memcpy(op->params, like->params, sizeof op->params);
  memcpy(op->extras, like->extras, sizeof op->extras);
  nf_family *own = &families[nf_op_named(op->name)];
  *own = (nf_family){op->family->name,      op->reference ? f->form : NF_ALONG_AXIS,
                     op->reference != NULL, true,
                     .shape = f->shape,     .refusal = f->refusal,
                     .draw = f->draw,       .fix = f->fix};
  op->family = own;
}

static void complete_arithmetic(nf_op_row *op) {
  nf_signature signature;
  nf_signature_error error;
  static nf_family layers;
  layers = op->reference && !op->like ? *op->family : layers;
  layers.is_for_floats = true;
  if (op->like)
    take_form(op);
  else if (op->reference)
    op->family = &layers;
  if (op->signature && !nf_signature_parse(op->signature, &signature, &error))
    abort();
  op->parsed = op->signature ? nf_signature_keep(&signature) : NULL;
}

__attribute__((constructor)) static void number_ops_and_rules(void) {
  for (const nf_family *const *family = nf_families; *family; family++) {
    for (nf_op_row *op = (*family)->ops; op->name; op++) {
      if (nf_op_count == NF_MOST_OPS)
        abort();
      op->family = *family;
      nf_ops[nf_op_count++] = op;
    }
    for (nf_rule *rule = (*family)->rules; rule && rule->key; rule++) {
      if (nf_rule_count == NF_MOST_RULES)
        abort();
      rule->slot = nf_rule_count;
      nf_rules[nf_rule_count++] = rule;
    }
  }
  for (nf_op op = 0; op < nf_op_count; op++)
    if (nf_is_arithmetic(op))
      complete_arithmetic((nf_op_row *)nf_ops[op]);
  nf_kernel_op = nf_op_named("kernel");
}

nf_op nf_op_named(const char *name) {
  nf_op op = nf_op_count - 1;
  while (op >= 0 && strcmp(nf_op_name(op), name) != 0)
    op--;
  return op;
}
