// Errors travel up to the command as text with an exit status.
#ifndef NF_ERROR_H
#define NF_ERROR_H

#include <stdbool.h>

typedef enum { NF_EXIT_CLEAN, NF_EXIT_FINDINGS, NF_EXIT_BAD_INPUT, NF_EXIT_CANNOT_TEST } nf_exit;

typedef struct {
  nf_exit status;
  char text[8192];
} nf_error;

#define NF_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

void nf_error_set(nf_error *error, nf_exit status, const char *format, ...) NF_PRINTF(3);
// Puts "CONTEXT: " before the text.
void nf_error_prefix(nf_error *error, const char *format, ...) NF_PRINTF(2);

// Each of these evaluates to false, so that one can write `return nf_bad_input(error, ...)`.
#define nf_bad_input(error, ...) (nf_error_set(error, NF_EXIT_BAD_INPUT, __VA_ARGS__), false)
#define nf_cannot_test(error, ...) (nf_error_set(error, NF_EXIT_CANNOT_TEST, __VA_ARGS__), false)
#define nf_failed_in(error, ...) (nf_error_prefix(error, __VA_ARGS__), false)

#endif
