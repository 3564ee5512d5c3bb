// Places in source files, as findings give them.
#ifndef NF_SOURCE_LINE_H
#define NF_SOURCE_LINE_H

#include "harness/base/json.h"

// Makes an object's "file" relative to the working folder, if it lies there. With `adds_text`, the
// object also gets the "text" of its "line", which is empty if that cannot be read.
void nf_normalize_place(json_t *place, bool adds_text);

#endif
