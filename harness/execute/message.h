// Classifies the error message of a failed call, whatever language the target is written in.
#ifndef NF_MESSAGE_H
#define NF_MESSAGE_H

#include <stdbool.h>
#include <stdint.h>

// The machine lacks a driver, a device or a library.
bool nf_reports_missing_dependency(const char *message);
bool nf_reports_out_of_memory(const char *message);

// A hash, never 0, that is the same for crashes or errors of one kind at one line, in one build.
uint32_t nf_cause_of(const char *message);
enum { NF_CAUSE_GONE = 4 }; // for a case that no longer fails; no message hashes to it
static inline bool nf_cause_has_place(uint32_t cause) { return cause & 1; }
// A cause of 0 is not known.
static inline bool nf_causes_differ(uint32_t a, uint32_t b) { return a && b && a != b; }

#endif
