// The files that a compiler or a target really read, or looked for and did not find. A library that
// is preloaded into it logs them; a program that is linked statically logs nothing.
#ifndef NF_READS_H
#define NF_READS_H

#include "harness/base/json.h"
#include "harness/base/text.h"

// Empties the log, and adds the settings, as NAME=VALUE, under which a program writes to it.
void nf_reads_begin(const char *log, nf_words *settings);
// An object with a stamp for each path, as it was first seen. Files in the log's folder, and the
// kernel's, are left out.
json_t *nf_reads_load(const char *log);
// Whether a stamp is that of a file that was not there.
static inline bool nf_stamp_is_missing(const char *stamp) { return *stamp == '-'; }
// Whether a file is there, with another size or time than its stamp has.
bool nf_differs_from_stamp(const char *path, const char *stamp);

#endif
