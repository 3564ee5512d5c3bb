#include "harness/base/json.h"

#include "harness/base/files.h"
#include "harness/base/util.h"

#include <ctype.h>
#include <iconv.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

// A file is UTF-8, unless a byte order mark says that it is UTF-16.
static char *to_utf8(const char *data, size_t *size, nf_error *error) {
  const bool is_marked =
      *size >= 2 && (memcmp(data, "\xff\xfe", 2) == 0 || memcmp(data, "\xfe\xff", 2) == 0);
  const char *encoding = is_marked ? "UTF-16" : "UTF-8";
  size_t left = *size, room = 2 * left;
  char *text = nf_alloc(room + 1), *in = (char *)data, *out = text;
  iconv_t converter = iconv_open("UTF-8", encoding);
  bool opened = (intptr_t)converter != -1;
  bool ok = opened && iconv(converter, &in, &left, &out, &room) != (size_t)-1;
  if (opened)
    iconv_close(converter);
  if (!ok) {
    nf_error_set(error, NF_EXIT_BAD_INPUT, "byte %zu is not %s text; save the file as UTF-8",
                 *size - left, encoding);
    free(text);
    return NULL;
  }
  *size = (size_t)(out - text);
  if (strlen(text) == *size)
    return text;
  nf_error_set(error, NF_EXIT_BAD_INPUT, "it holds a NUL byte; save the file as UTF-8");
  free(text);
  return NULL;
}

static bool is_token_char(char c) { return isalnum((unsigned char)c) || (c && strchr("+-._", c)); }

static void put_token(FILE *out, const char *token, size_t length) {
  static const char *const literals[] = {"true", "false", "null"};
  for (int i = 0; i < NF_COUNT(literals); i++) {
    if (length == strlen(literals[i]) && strncasecmp(token, literals[i], length) == 0) {
      fputs(literals[i], out);
      return;
    }
  }
  size_t sign = token[0] == '-', digits = strspn(token + sign, "0123456789");
  bool integer =
      sign + digits == length && digits >= 1 && digits <= 18 && (token[sign] != '0' || length == 1);
  const char *quote = integer ? "" : "\"";
  fputs(quote, out);
  fwrite(token, 1, length, out);
  fputs(quote, out);
}

// Copies the string at `p`, in lower case if it is a key, and returns its end.
static const char *put_string(FILE *out, const char *p, const char *end) {
  const char *close = p + 1;
  while (close < end && *close != '"')
    close += *close == '\\' && close + 1 < end ? 2 : 1;
  close += close < end;
  bool is_key = close[strspn(close, " \t\r\n")] == ':';
  for (; p < close; p++)
    fputc(is_key ? tolower((unsigned char)*p) : *p, out);
  return close;
}

static bool quote_bare_tokens(FILE *out, const char *p, const char *end, nf_error *error) {
  for (int depth = 0; p < end;) {
    size_t length = 0;
    while (is_token_char(p[length]))
      length++;
    if (length) {
      put_token(out, p, length);
      p += length;
    } else if (*p == '"') {
      p = put_string(out, p, end);
    } else {
      depth += (*p == '[' || *p == '{') - (*p == ']' || *p == '}');
      if (depth > NF_JSON_MAX_DEPTH)
        return nf_bad_input(error, "nested deeper than the limit of %d", NF_JSON_MAX_DEPTH);
      fputc(*p++, out);
    }
  }
  return true;
}

json_t *nf_json_parse(const char *data, size_t size, nf_error *error) {
  char *utf8 = to_utf8(data, &size, error);
  if (!utf8)
    return NULL;
  const char *start = utf8 + (nf_starts_with(utf8, "\xef\xbb\xbf") ? 3 : 0);
  nf_text text;
  bool ok = quote_bare_tokens(nf_text_open(&text), start, utf8 + size, error);
  char *quoted = nf_text_close(&text);
  json_error_t cause;
  json_t *value = ok ? json_loadb(quoted, text.size, JSON_REJECT_DUPLICATES, &cause) : NULL;
  if (ok && !value)
    nf_error_set(error, NF_EXIT_BAD_INPUT, "line %d: not valid JSON: %s", cause.line, cause.text);
  free(utf8);
  free(quoted);
  return value;
}

json_t *nf_json_load(const char *path, nf_error *error) {
  size_t size;
  char *data = nf_read_file(path, NF_JSON_MAX_BYTES, &size, error);
  json_t *value = data ? nf_json_parse(data, size, error) : NULL;
  if (data && !value)
    nf_error_prefix(error, "%s", path);
  free(data);
  return value;
}

static bool same_name(const char *a, const char *b) {
  for (; *a && *b; a++, b++)
    if (tolower((unsigned char)*a) != *b && !(*a == '_' && *b == '-'))
      return false;
  return !*a && !*b;
}

static bool refuse_name(const char *what, const char *name, const char *const *names,
                        nf_error *error) {
  nf_text text;
  FILE *out = nf_text_open(&text);
  for (int i = 0; names[i]; i++)
    fprintf(out, "%s%s", i ? ", " : "", names[i]);
  char *list = nf_text_close(&text);
  nf_error_set(error, NF_EXIT_BAD_INPUT, "%s\"%s\" is not one of: %s", what, name, list);
  free(list);
  return false;
}

bool nf_choose(const char *name, const char *const *names, int *result, nf_error *error) {
  for (int i = 0; names[i]; i++) {
    if (same_name(name, names[i])) {
      *result = i;
      return true;
    }
  }
  return refuse_name("", name, names, error);
}

bool nf_json_check_keys(json_t *object, const char *const *keys, nf_error *error) {
  if (!json_is_object(object))
    return nf_bad_input(error, "expected an object, {...}");
  for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
    int i = 0;
    while (keys[i] && strcmp(keys[i], json_object_iter_key(at)) != 0)
      i++;
    if (!keys[i])
      return refuse_name("the key ", json_object_iter_key(at), keys, error);
  }
  return true;
}

bool nf_json_check_format(const json_t *object, int newest, nf_error *error) {
  int64_t format = 0;
  if (!json_is_object(object))
    return nf_bad_input(error, "expected an object, {...}");
  if (!nf_json_integer(object, "format", 1, INT64_MAX, &format, error))
    return false;
  if (!format)
    return nf_bad_input(error, "\"format\" is missing; add \"format\": %d", newest);
  return format <= newest ||
         nf_bad_input(error, "format %" PRId64 " needs a newer nanfuzz; this one reads up to %d",
                      format, newest);
}

bool nf_json_as_integer(const json_t *value, int64_t *result) {
  if (json_is_integer(value)) {
    *result = json_integer_value(value);
    return true;
  }
  const char *text = json_string_value(value);
  char *end = NULL;
  long double number = text ? strtold(text, &end) : NAN;
  if (!text || end == text || *end || !(fabsl(number) <= INT64_MAX) || number != floorl(number))
    return false;
  *result = (int64_t)number;
  return true;
}

bool nf_json_integer(const json_t *object, const char *key, int64_t least, int64_t most,
                     int64_t *result, nf_error *error) {
  const json_t *value = json_object_get(object, key);
  if (!value || (nf_json_as_integer(value, result) && *result >= least && *result <= most))
    return true;
  if (most == INT64_MAX)
    return nf_bad_input(error, "\"%s\" must be an integer, %" PRId64 " or more", key, least);
  return nf_bad_input(error, "\"%s\" must be an integer from %" PRId64 " to %" PRId64, key, least,
                      most);
}

bool nf_json_text(const json_t *object, const char *key, const char **result, nf_error *error) {
  const json_t *value = json_object_get(object, key);
  if (json_is_string(value))
    *result = json_string_value(value);
  return !value || json_is_string(value) || nf_bad_input(error, "\"%s\" must be a string", key);
}

json_t *nf_json_string(const char *text) {
  json_t *value = json_string(text);
  if (value)
    return value;
  char *ascii = nf_strdup(text);
  for (char *p = ascii; *p; p++)
    if (!isascii((unsigned char)*p))
      *p = '?';
  value = json_string(ascii);
  free(ascii);
  return value;
}

json_t *nf_json_integers(const int64_t *numbers, int count) {
  json_t *array = json_array();
  for (int i = 0; i < count; i++)
    json_array_append_new(array, json_integer(numbers[i]));
  return array;
}

char *nf_json_print(json_t *object) {
  const size_t flags = JSON_ENCODE_ANY | JSON_REAL_PRECISION(15);
  nf_text text;
  FILE *out = nf_text_open(&text);
  const char *separator = "{";
  for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
    const json_t *value = json_object_iter_value(at);
    fprintf(out, "%s\n  \"%s\": ", separator, json_object_iter_key(at));
    separator = ",";
    if (!json_is_object(json_array_get(value, 0))) {
      json_dumpf(value, out, flags);
      continue;
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
      fputs(i ? ",\n    " : "[\n    ", out);
      json_dumpf(json_array_get(value, i), out, flags);
    }
    fputs("\n  ]", out);
  }
  fputs("\n}\n", out);
  return nf_text_close(&text);
}

const char *nf_text_at(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}

int64_t nf_integer_at(const json_t *object, const char *key) {
  return json_integer_value(json_object_get(object, key));
}

double nf_number_at(const json_t *object, const char *key) {
  return json_number_value(json_object_get(object, key));
}

json_t *nf_record_load(const char *path, nf_error *error) {
  json_error_t cause;
  json_t *record = json_load_file(path, 0, &cause);
  if (!record)
    nf_error_set(error, NF_EXIT_BAD_INPUT, "line %d: %s", cause.line, cause.text);
  if (record && nf_json_check_format(record, 1, error))
    return record;
  nf_error_prefix(error, "%s", path);
  json_decref(record);
  return NULL;
}

bool nf_json_write(const char *folder, const char *name, json_t *object, nf_error *error) {
  char *text = nf_json_print(object);
  bool ok = nf_write_file(folder, name, text, error);
  free(text);
  json_decref(object);
  return ok;
}
