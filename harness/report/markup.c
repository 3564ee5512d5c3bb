#include "harness/report/markup.h"

#include <string.h>

static void put_thousands(FILE *out, long long n) {
  if (n >= 1000)
    put_thousands(out, n / 1000);
  fprintf(out, n >= 1000 ? ",%03lld" : "%lld", n >= 1000 ? n % 1000 : n);
}

static void put_value(FILE *out, const json_t *value) {
  if (json_is_string(value))
    nf_put_markup(out, json_string_value(value));
  else if (json_is_integer(value))
    put_thousands(out, json_integer_value(value));
  else if (json_is_real(value))
    fprintf(out, "%.3f", json_real_value(value));
  for (size_t i = 0; i < json_array_size(value); i++) {
    fputs(i ? ", " : "", out);
    put_value(out, json_array_get(value, i));
  }
}

void nf_fill_in(FILE *out, const char *pattern, const json_t *object) {
  for (const char *open; (open = strchr(pattern, '{')); pattern = strchr(open, '}') + 1) {
    char key[32];
    snprintf(key, sizeof key, "%.*s", (int)strcspn(open + 1, "}"), open + 1);
    fprintf(out, "%.*s", (int)(open - pattern), pattern);
    put_value(out, json_object_get(object, key));
  }
  fputs(pattern, out);
}
