// JSON files as people write them, on top of Jansson.
#ifndef NF_JSON_H
#define NF_JSON_H

#include "harness/base/error.h"

#include <jansson.h>
#include <stdint.h>

enum { NF_JSON_MAX_BYTES = 512 << 20, NF_JSON_MAX_DEPTH = 32 };

// Takes UTF-8, or UTF-16 with a byte order mark. Every bare token but a plain integer, true, false
// and null arrives as a string of its own text: NaN, -0 and 0.1 reach the reader unrounded.
// Keys arrive in lower case. NULL on failure.
json_t *nf_json_parse(const char *data, size_t size, nf_error *error);
// The same, with the file's name in errors.
json_t *nf_json_load(const char *path, nf_error *error);

// Requires an object with no key outside `keys`, which ends with NULL.
bool nf_json_check_keys(json_t *object, const char *const *keys, nf_error *error);
// Requires a "format" from 1 to `newest`.
bool nf_json_check_format(const json_t *object, int newest, nf_error *error);

// Each of these leaves *result alone if the key is absent.
bool nf_json_integer(const json_t *object, const char *key, int64_t least, int64_t most,
                     int64_t *result, nf_error *error);
bool nf_json_text(const json_t *object, const char *key, const char **result, nf_error *error);
// Reads an integer, which may also be written as 2.0 or "2".
bool nf_json_as_integer(const json_t *value, int64_t *result);

// Finds the index of `name` in the NULL-terminated `names`. Case is ignored, and _ matches -.
bool nf_choose(const char *name, const char *const *names, int *result, nf_error *error);

// A string from any bytes: those that are not UTF-8 become '?'.
json_t *nf_json_string(const char *text);
// For records that nanfuzz wrote: a key's text or number, and otherwise "" or 0.
const char *nf_text_at(const json_t *object, const char *key);
int64_t nf_integer_at(const json_t *object, const char *key);
double nf_number_at(const json_t *object, const char *key);
// Reads such a record, which must have a "format" of 1. NULL on failure.
json_t *nf_record_load(const char *path, nf_error *error);
// Writes FOLDER/NAME, and releases the caller's reference to the object.
bool nf_json_write(const char *folder, const char *name, json_t *object, nf_error *error);

json_t *nf_json_integers(const int64_t *numbers, int count);
// Prints one key per line, and one line for each object in an array. The caller frees the text.
char *nf_json_print(json_t *object);

#endif
