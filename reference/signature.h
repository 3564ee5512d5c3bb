// A signature says what a call takes and gives: named sizes, scalars and tensors. It holds no
// pointers, so it fits in shared memory. docs/signatures.md has the notation.
#ifndef NF_SIGNATURE_H
#define NF_SIGNATURE_H

#include "reference/dtype.h"
#include "reference/view.h"

enum {
  NF_MOST_PARAMS = 20, // sizes and scalars
  NF_MOST_INPUT_TENSORS = 16,
  NF_MOST_OUTPUTS = 12,
  NF_MOST_TENSORS = NF_MOST_INPUT_TENSORS + NF_MOST_OUTPUTS,
  NF_MOST_SINGLES = 8,
  NF_MOST_TERMS = 256,
  NF_NAME_BYTES = 32,
  NF_SIGNATURE_BYTES = 2048
};

// Arithmetic on numbers and params, as the place of its last term. 0 is none.
typedef uint8_t nf_formula;

typedef struct {
  double number;
  char kind; // '#' for the number, 'p' for the param `left`, or an operator; 'd' is floor division
  nf_formula left, right;
} nf_term;

// The values that an input may have.
typedef struct {
  enum { NF_ANY_VALUE, NF_IN_RANGE, NF_LISTED, NF_SHARES_OF_ONE, NF_LOG_SHARES, NF_OFFSETS } kind;
  nf_formula low, high;
  nf_formula singles[NF_MOST_SINGLES]; // beside those of the kind
  uint8_t single_count;
  bool is_finite, is_distinct;
} nf_domain;

// Beside the dtypes, an argument may have the type T, I (--index-type) or V (--value-type).
enum { NF_TYPE_T = NF_DTYPE_COUNT, NF_TYPE_I, NF_TYPE_V };

typedef struct {
  char name[NF_NAME_BYTES];
  uint8_t type, rank;
  bool is_bool; // held as u8
  bool is_strided;
  nf_formula dims[NF_MAX_RANK];
  uint16_t dims_at, dims_length; // in the text, with their brackets
  nf_domain domain;
  // Only a param has the rest.
  bool is_scalar;  // it is an argument, and not only the name of a size
  bool is_dim;     // a shape depends on it
  nf_formula unit; // a shape divides it by this, so it is a multiple
  int64_t example; // its size in the user's example, or 0
} nf_declaration;

typedef struct {
  uint32_t id; // a hash of it; 0 for no signature
  char text[NF_SIGNATURE_BYTES];
  int param_count, input_count, tensor_count, output_count, argument_count, term_count;
  nf_declaration params[NF_MOST_PARAMS];
  nf_declaration tensors[NF_MOST_TENSORS]; // the inputs come first
  uint8_t outputs[NF_MOST_OUTPUTS];        // tensors; an input among them is written in place
  // The inputs in their order: a tensor's number, or NF_MOST_TENSORS plus a param's.
  uint8_t arguments[NF_MOST_TENSORS + NF_MOST_PARAMS];
  nf_term terms[NF_MOST_TERMS];
} nf_signature;

typedef struct {
  int at; // in the signature's `text`
  char text[200];
} nf_signature_error;

// `text` is kept with each run of spaces made one.
bool nf_signature_parse(const char *text, nf_signature *signature, nf_signature_error *error);

// Lets this process find the signature by its id from now on. Calls from threads must not overlap
// the first for that id.
const nf_signature *nf_signature_keep(const nf_signature *signature);
const nf_signature *nf_signature_with_id(uint32_t id);

// -1 if there is none.
int nf_param_named(const nf_signature *signature, const char *name);
// The first input tensor that has the type T, or NULL.
const nf_declaration *nf_first_of_type_t(const nf_signature *signature);
bool nf_is_output(const nf_signature *signature, int tensor);
// Whether both have the same arguments with the same shapes, whatever their domains.
bool nf_have_same_arguments(const nf_signature *a, const nf_signature *b);
bool nf_have_same_formula(const nf_signature *a, nf_formula of_a, const nf_signature *b,
                          nf_formula of_b);
bool nf_formula_uses(const nf_signature *signature, nf_formula formula, int param);

// What T, I and V stand for in a call.
typedef struct {
  nf_dtype element, index, value;
} nf_types;

static inline nf_dtype nf_dtype_of(const nf_declaration *d, nf_types types) {
  return d->type == NF_TYPE_T   ? types.element
         : d->type == NF_TYPE_I ? types.index
         : d->type == NF_TYPE_V ? types.value
                                : (nf_dtype)d->type;
}
static inline bool nf_is_fixed(const nf_domain *d) {
  return d->kind == NF_LISTED && d->single_count == 1;
}
// Whether an element's legal values depend on the others.
static inline bool nf_ties_elements(const nf_domain *d) {
  return d->is_distinct ||
         (d->kind != NF_ANY_VALUE && d->kind != NF_IN_RANGE && d->kind != NF_LISTED);
}

// A signature with a value for each param.
typedef struct {
  const nf_signature *signature;
  double params[NF_MOST_PARAMS];
} nf_binding;

double nf_evaluate(const nf_binding *binding, nf_formula formula);
// Contiguous, with the last dim as its slices. A dim is kept from 0 to 2^40.
nf_view nf_tensor_view(const nf_binding *binding, int tensor);
// As a double, since it may be too large for a count.
double nf_tensor_count(const nf_binding *binding, int tensor);
bool nf_is_single(const nf_binding *binding, const nf_domain *domain, const nf_format *f, double x);
// Whether one element may be this, whatever the others are.
bool nf_domain_has(const nf_binding *binding, const nf_domain *domain, const nf_format *f,
                   double x);

#endif
