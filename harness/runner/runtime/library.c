// printf, assert, malloc and free in device code.
#include "device.h"

#include <stdio.h>
#include <string.h>

static u64 argument(u8 **arguments, int which, size_t bytes) {
  u64 value = 0;
  memcpy(&value, arguments[1 + which], bytes);
  return value;
}

// Copies a string from device memory, truncated to `size`.
static const char *fetch_string(nf_thread *t, u64 address, char *text, size_t size) {
  size_t length = 0;
  while (address && length + 1 < size &&
         (text[length] = (char)*nf_at(t, address + length, 1, false, NULL)))
    length++;
  text[length] = '\0';
  return text;
}

static u64 fetch_next(nf_thread *t, u64 *list, u32 bytes) {
  u64 value = 0;
  *list = (*list + bytes - 1) / bytes * bytes + bytes;
  memcpy(&value, nf_at(t, *list - bytes, bytes, false, NULL), bytes);
  return value;
}

// `spec` is one conversion, with no stars.
static void print_one(nf_thread *t, const char *spec, u64 *list) {
  const char kind = spec[strlen(spec) - 1];
  char text[1024];
  if (kind == 's')
    printf(spec, fetch_string(t, fetch_next(t, list, 8), text, sizeof text));
  else if (strchr("aAeEfFgG", kind))
    printf(spec, nf_f64(fetch_next(t, list, 8), false));
  else if (strchr("cdiouxXp", kind))
    printf(spec, fetch_next(t, list, strpbrk(spec, "lzp") ? 8 : 4));
  else
    fputs(kind == '%' ? "%" : spec, stdout);
}

void nf_ptx_vprintf(nf_thread *t, u8 **arguments) {
  char format[4096];
  u64 list = argument(arguments, 1, 8);
  int count = 0;
  for (const char *p = fetch_string(t, argument(arguments, 0, 8), format, sizeof format); *p;) {
    if (*p != '%') {
      putchar(*p++);
      continue;
    }
    char spec[64] = "%";
    const char *end = p + 1 + strspn(p + 1, "#0- +123456789.*hlz");
    for (p++; *p && p <= end; p++) {
      const size_t used = strlen(spec);
      snprintf(spec + used, sizeof spec - used, *p == '*' ? "%d" : "%c",
               *p == '*' ? (int)fetch_next(t, &list, 4) : *p);
    }
    print_one(t, spec, &list);
    count++;
  }
  if (arguments[0])
    memcpy(arguments[0], &count, sizeof count);
}

void nf_ptx___assertfail(nf_thread *t, u8 **arguments) {
  char condition[400], file[400], what[512];
  snprintf(what, sizeof what, "device-side assert: %s",
           fetch_string(t, argument(arguments, 0, 8), condition, sizeof condition));
  static nf_line place;
  place = (nf_line){fetch_string(t, argument(arguments, 1, 8), file, sizeof file),
                    (u32)argument(arguments, 2, 4)};
  nf_ptx_fault(what, &place);
}

u64 nf_ptx_heap_limit = 8 << 20;
bool nf_ptx_has_used_heap;
static u64 heap_bytes;

void nf_ptx_malloc(nf_thread *t, u8 **arguments) {
  (void)t;
  const u64 bytes = argument(arguments, 0, 8);
  const bool fits = bytes <= nf_ptx_heap_limit - heap_bytes;
  const u64 address = fits ? nf_ptx_allocate(bytes, NF_HEAP_MEMORY) : 0;
  if (fits && !address)
    nf_runner_unmodelled("this much use of malloc in device code");
  nf_ptx_has_used_heap = true;
  heap_bytes += fits ? bytes : 0;
  if (arguments[0])
    memcpy(arguments[0], &address, sizeof address);
}

void nf_ptx_free(nf_thread *t, u8 **arguments) {
  (void)t;
  const u64 address = argument(arguments, 0, 8);
  heap_bytes -= nf_ptx_size_at(address);
  if (address && (nf_ptx_kind_at(address) != NF_HEAP_MEMORY || !nf_ptx_release(address)))
    nf_ptx_fault("free() of what malloc() did not give", NULL);
}
