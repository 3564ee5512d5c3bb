// Writing HTML and XML so that a user's text stays text.
#ifndef NF_MARKUP_H
#define NF_MARKUP_H

#include "harness/base/json.h"
#include "harness/base/text.h"

// Writes `pattern`, with each {key} replaced by that member of the object, escaped. A list is
// written with commas, and a large integer with its thousands marked.
void nf_fill_in(FILE *out, const char *pattern, const json_t *object);

#endif
