// Symbols, in nested scopes. Scope 0 is the file's.
#ifndef NF_PTX_NAMES_H
#define NF_PTX_NAMES_H

#include "module.h"

typedef struct {
  nf_module *module;
  nf_routine *routine; // that is being read
  int *parents, scope_count;
  struct nf_entry **buckets;
} nf_names;

nf_names nf_names_open(nf_module *module);
int nf_new_scope(nf_names *names, int parent);
// Declares a copy of `like`. A name that is declared again at file scope stays one symbol.
nf_symbol *nf_declare(nf_names *names, int scope, nf_symbol like);
// Sets the symbols of an operand and of its parts.
void nf_resolve(nf_names *names, int scope, nf_operand *operand);

#endif
