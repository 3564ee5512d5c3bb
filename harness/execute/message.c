#include "harness/execute/message.h"

#include "harness/base/text.h"

#include <ctype.h>
#include <regex.h>
#include <string.h>
#include <xxhash.h>

static bool has_any(const char *message, const char *const *phrases) {
  while (*phrases && !strstr(message, *phrases))
    phrases++;
  return *phrases != NULL;
}

bool nf_reports_missing_dependency(const char *message) {
  return has_any(message, (const char *const[]){
                              // CUDA's runtime and driver
                              "driver version is insufficient", "no CUDA-capable device",
                              "no kernel image is available", "busy or unavailable",
                              "unsupported toolchain", "unsupported display driver",
                              "driver is a stub library", "cudaErrorInsufficientDriver",
                              "cudaErrorNoDevice", "CUDA_ERROR_NO_DEVICE", "no NVIDIA driver",
                              // its libraries
                              "_STATUS_NOT_INITIALIZED", "_SUBLIBRARY_", "_STATUS_ARCH_MISMATCH",
                              "Could not load library", "Unable to load any of",
                              // the loader, and Python
                              "cannot open shared object file", "ModuleNotFoundError",
                              "not compiled with CUDA", NULL});
}

bool nf_reports_out_of_memory(const char *message) {
  return has_any(message, (const char *const[]){
                              "_ALLOC_FAILED", "_ALLOCATION_FAILED", "CUDA_ERROR_OUT_OF_MEMORY",
                              "CUDA error: out of memory", "cudaErrorMemoryAllocation", NULL});
}

// Hashes the message's first phrase, without the sizes and addresses in it.
static uint64_t sort_of(const char *message) {
  static const char opening[] = "CUDA error: ";
  message += nf_starts_with(message, opening) ? strlen(opening) : 0;
  const bool keeps_numbers = nf_starts_with(message, "the process ");
  uint64_t hash = 0;
  for (const char *p = message; *p && !strchr(":;,\n", *p); p++)
    hash = keeps_numbers || !isxdigit((unsigned char)*p) ? hash * 131 + (unsigned char)*p : hash;
  return hash;
}

// Source locations are FILE:LINE, or as Python prints them. For a crash, those on the message's
// first line count, or else the first one below it. For an exception, the last one counts.
uint32_t nf_cause_of(const char *message) {
  regex_t place;
  regmatch_t match;
  uint64_t places = 0;
  const char *line_end = message + strcspn(message, "\n");
  const bool is_exception = strstr(message, "\n  at ");
  if (regcomp(&place, "[A-Za-z0-9_-]+\\.[a-z]+(:|\", line )[0-9]+", REG_EXTENDED) != 0)
    return 2;
  for (const char *p = message; regexec(&place, p, 1, &match, 0) == 0; p += match.rm_eo) {
    if (places && !is_exception && p + match.rm_so > line_end)
      break;
    places = XXH3_64bits_withSeed(p + match.rm_so, (size_t)(match.rm_eo - match.rm_so),
                                  is_exception ? 0 : places);
  }
  regfree(&place);
  const uint64_t sort = sort_of(message);
  return (uint32_t)XXH3_64bits_withSeed(&sort, sizeof sort, places) << 2 | 2 | (places != 0);
}
