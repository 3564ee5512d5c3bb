// The source lines of addresses in a target's host code, by addr2line.
#ifndef NF_HOST_LINES_H
#define NF_HOST_LINES_H

#include "harness/runner/runtime/unit.h"

// A PATH:LINE for each function that the code at these offsets was inlined into, innermost first.
// nanfuzz's own adapter is left out. An offset of 0 ends the list. The caller frees the lines.
char *nf_lines_at(const char *module, const uint64_t offsets[2]);
// The innermost line outside system headers that a return address in this process is on, or NULL.
const nf_line *nf_host_line(uintptr_t address);

#endif
