// What can be read from the words with which a call failed, in whatever language the target is.
#ifndef NF_MESSAGE_H
#define NF_MESSAGE_H

#include <stdbool.h>
#include <stdint.h>

// The machine lacks a driver, a device or a library.
bool nf_tells_of_a_lack(const char *message);
bool nf_tells_of_no_memory(const char *message);

// Never 0. It is the same for crashes or errors of one sort at one place, in one build.
uint32_t nf_cause_of(const char *message);
enum { NF_CAUSE_GONE = 4 }; // of what no longer fails; no message has it
static inline bool nf_cause_has_place(uint32_t cause) { return cause & 1; }
// A cause of 0 is not known.
static inline bool nf_causes_differ(uint32_t a, uint32_t b) { return a && b && a != b; }

#endif
