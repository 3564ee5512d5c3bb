// Expands a template in a subset of Mustache. `{{key}}` is a key's text or number. What lies
// between `{{#key}}` and `{{/key}}` comes once if the key is true, or for each object of a list,
// whose keys are then added; `{{^key}}` is the reverse. A line with only such a tag is dropped.
#ifndef NF_TEMPLATE_H
#define NF_TEMPLATE_H

#include "harness/base/json.h"

#include <stdio.h>

bool nf_put_template(FILE *out, const char *name, json_t *keys, nf_error *error);

#endif
