#include "harness/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void nf_error_set(nf_error *error, nf_exit status, const char *format, ...) {
  char text[sizeof error->text]; // an argument may be the old text
  va_list args;
  va_start(args, format);
  vsnprintf(text, sizeof text, format, args);
  va_end(args);
  memcpy(error->text, text, strlen(text) + 1);
  error->status = status;
}

void nf_error_prefix(nf_error *error, const char *format, ...) {
  char context[sizeof error->text];
  va_list args;
  va_start(args, format);
  vsnprintf(context, sizeof context, format, args);
  va_end(args);
  nf_error_set(error, error->status, "%s: %s", context, error->text);
}
