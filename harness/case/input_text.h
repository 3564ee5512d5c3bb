// A call's input in words.
#ifndef NF_INPUT_TEXT_H
#define NF_INPUT_TEXT_H

#include "harness/case/case.h"
#include <stdio.h>

// "shape [1, 513], axis 1: all 0, but x[0, 512] = nan". With many values, those of `slice`.
// The caller frees it.
char *nf_describe_input(const nf_input *input, int64_t slice);
// The first row that has a NaN or an infinity, or else the first that has an exception to its fill.
int64_t nf_telling_row(const nf_input *input);
// "[1, 513]".
void nf_put_list(FILE *out, const int64_t *numbers, int count);

// The tensor x or another input, with the view that a target gets.
typedef struct {
  const char *name;
  const nf_input *input;
  nf_view view;
} nf_named_input;

nf_named_input nf_named_part(const nf_input *input, int part);
// "x[0, 512]", for a position in slice order.
void nf_put_element_name(FILE *out, const nf_named_input *named, int64_t position);

#endif
