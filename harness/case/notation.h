// Numbers, ops and dtypes as users write them.
#ifndef NF_NOTATION_H
#define NF_NOTATION_H

#include "harness/base/json.h"
#include "reference/dtype.h"
#include "reference/op.h"

typedef struct {
  char text[40];
} nf_number_text;

// Decimal (rounded once, to nearest even), hex float, nan, inf, -0 or bits:0x...
bool nf_number_parse(const nf_format *f, const char *text, nf_bits *x, nf_error *error);
bool nf_number_from_json(const nf_format *f, const json_t *value, nf_bits *x, nf_error *error);
// Short text that parses back to the same bits.
nf_number_text nf_number_print(const nf_format *f, nf_bits x);
json_t *nf_number_to_json(const nf_format *f, nf_bits x);

// Converts between the members of an enumeration and their names.
typedef struct {
  const char *(*name)(int member);
  bool (*parse)(const char *text, int *member, nf_error *error);
} nf_vocabulary;

extern const nf_vocabulary nf_op_words, nf_dtype_words, nf_kind_words, nf_layout_words;

extern const char *const nf_layout_names[]; // it ends with NULL

// A set is a mask with a bit for each member. As text, it is names separated by commas.
bool nf_set_parse(const nf_vocabulary *words, const char *text, nf_mask *set, nf_error *error);
// From an array of names, or from text.
bool nf_set_from_json(const nf_vocabulary *words, const json_t *value, nf_mask *set,
                      nf_error *error);
json_t *nf_set_to_json(const nf_vocabulary *words, nf_mask set);
void nf_set_print(FILE *out, const nf_vocabulary *words, nf_mask set);

// An error shows the text, and points at the place.
bool nf_signature_read(const char *text, nf_signature *signature, nf_error *error);

// The names of all ops, for a message: "max, min, ...". The caller frees it.
char *nf_op_list(void);

#endif
