// Ops, as rows of their families, and the tensors of a call. Nothing outside a family's folder
// needs its name. docs/architecture.md shows how to add either.
#ifndef NF_OP_H
#define NF_OP_H

#include "reference/random.h"
#include "reference/sets.h"
#include "reference/signature.h"

// A place among all ops. Only the first six keep theirs, since plug-ins have flags for them.
typedef int nf_op;
enum { NF_MAX, NF_MIN, NF_ARGMAX, NF_ARGMIN, NF_MAXLOC, NF_MINLOC, NF_BASIC_COUNT };
enum { NF_BASIC_OPS = (1 << NF_BASIC_COUNT) - 1 };
enum { NF_MOST_OPS = 64, NF_MOST_EXTRAS = 2, NF_MOST_INPUTS = 1 + NF_MOST_INPUT_TENSORS };

// How a strided tensor of a call with named sizes lies in memory.
typedef enum {
  NF_CONTIGUOUS,
  NF_PADDED_ROWS,
  NF_TRANSPOSED,
  NF_EVERY_OTHER,
  NF_UNALIGNED,
  NF_LAYOUT_COUNT
} nf_named_layout;

// All of a call but the values. A call with named sizes has no `x`: all its tensors are extras, its
// params are its signature's, and its view only says how large it is.
typedef struct {
  nf_op op;
  nf_dtype dtype;
  nf_view view;                   // of `x`; its axes are those that the op works along
  uint32_t schedule;              // seeds the CPU runner's block and thread order; 0 is ascending
  int64_t params[NF_MOST_PARAMS]; // a float is held as its bits
  uint32_t signature;             // the id of the user's own, or 0
  uint8_t layouts[NF_MOST_INPUT_TENSORS];
  // Before the call, --prepare is to make the inputs legal; and NaN is to be put in the elements
  // that the reference does not read. A stored case has neither.
  bool is_raw, fills_unread;
} nf_spec;

typedef struct {
  const char *name;
  enum {
    NF_SIZE,    // from `least` up
    NF_IMPLIED, // a size that the shapes of the inputs give, with the other parameters
    NF_ELEMENT, // the bits of a value
  } kind;
  int64_t least;
} nf_param;

// An input beside `x`. It has one dim. The first parameter of an op with any but partners is the
// number of its outputs.
typedef struct {
  const char *name;
  enum {
    NF_PARTNERS, // a value for each element
    NF_IDS,      // an output's number for each element
    NF_BOUNDS,   // where each output's elements start, and then where they end
    NF_STARTS,   // what `value` holds before the call
  } role;
} nf_extra;

typedef struct nf_family nf_family;
struct nf_evaluation;
struct nf_failure;

// Its lists end with an entry that has no name.
typedef struct {
  const char *name;
  bool is_max; // the direction in which values win
  unsigned outputs;
  const char *arguments; // of a C function, before the outputs
  nf_param params[NF_MOST_PARAMS + 1];
  nf_extra extras[NF_MOST_EXTRAS + 1];
  bool of_magnitudes; // it works on those of x's elements
  const char *signature;
  // Only an op that does arithmetic has these. It may be called `like` an op that compares. Where
  // the target chooses the indices, `check_choice` judges those before `reference` uses them.
  void (*reference)(struct nf_evaluation *evaluation);
  bool (*check_choice)(const struct nf_evaluation *evaluation, struct nf_failure *failure);
  const char *like;
  bool only_adds; // so in no order does an infinity that is due become a NaN
  // These are set at the start.
  const nf_family *family;
  const nf_signature *parsed;
} nf_op_row;

typedef enum {
  NF_ALONG_AXES, // any set of them
  NF_ALONG_AXIS,
  NF_FLAT_ARRAY, // the view is one row, which targets get without its kept dims
  NF_PLANES,     // the last two axes of three or more
  NF_NAMED_SIZES,
} nf_op_form;

struct nf_work;
struct nf_members;

// Each function but `judge` may be left out. `inputs` are x and the extras, in slice order, with
// ids and bounds as int64_t.
struct nf_family {
  const char *name;
  nf_op_form form;
  bool is_for_floats;
  bool is_arithmetic; // reference/rounding.h judges it, and not `judge`
  nf_set_kind sets;
  nf_op_row *ops;
  nf_rule *rules;
  // Turns the shape of x into that of the outputs.
  void (*shape)(const nf_spec *spec, nf_view *outputs);
  // Why the parameters are illegal, beyond their least values; or NULL.
  const char *(*refusal)(const nf_spec *spec);
  // Makes them legal for the view, which has elements, and sets those that are implied.
  void (*fit)(nf_spec *spec);
  // The other way round: changes plain rows so that the parameters are legal.
  void (*make_room)(nf_spec *spec);
  // For the search: parameters for plain rows; then the extras, and any changes to x.
  void (*draw)(nf_spec *spec, nf_rng *rng);
  void (*draw_inputs)(const nf_spec *spec, nf_rng *rng, void *const *inputs);
  // The suite's parameters, so these never change. A flat x is slices of `unit` elements.
  void (*fix)(nf_spec *spec, int64_t unit, int number);
  void (*judge)(struct nf_work *work);
  // Where each output is the best of a set of elements. The members come as its whole slice of x.
  void (*members)(struct nf_work *work, int64_t output, struct nf_members *members);
  nf_set_rules (*set_rules)(const nf_spec *spec, const nf_contract *contract);
};

// The build makes this list from the folders. It ends with NULL.
extern const nf_family *const nf_families[];
extern const nf_op_row *nf_ops[NF_MOST_OPS];
extern const nf_rule *nf_rules[NF_MOST_RULES];
extern int nf_op_count, nf_rule_count;
extern nf_op nf_kernel_op; // of every call with a signature of the user's own

static inline const char *nf_op_name(nf_op op) { return nf_ops[op]->name; }
static inline bool nf_op_is_max(nf_op op) { return nf_ops[op]->is_max; }
static inline const nf_family *nf_family_of(nf_op op) { return nf_ops[op]->family; }
static inline bool nf_op_takes(nf_op op, nf_dtype dtype) {
  return !nf_family_of(op)->is_for_floats || !nf_formats[dtype].is_integer;
}
// Those of an op's outputs that a target has, where 0 stands for all.
static inline unsigned nf_op_outputs(nf_op op, unsigned has) {
  return nf_ops[op]->outputs & has ? nf_ops[op]->outputs & has : nf_ops[op]->outputs;
}
static inline bool nf_is_arithmetic(nf_op op) { return nf_family_of(op)->is_arithmetic; }
static inline bool nf_has_named_sizes(nf_op op) { return nf_family_of(op)->form == NF_NAMED_SIZES; }
// For an op that does arithmetic.
static inline const nf_signature *nf_signature_of(const nf_spec *spec) {
  return spec->signature ? nf_signature_with_id(spec->signature) : nf_ops[spec->op]->parsed;
}
static inline int nf_extra_count(const nf_spec *spec) {
  const nf_extra *extras = nf_ops[spec->op]->extras;
  return nf_has_named_sizes(spec->op) ? nf_signature_of(spec)->input_count
                                      : (extras[0].name != NULL) + (extras[1].name != NULL);
}
// Of a call's inputs, where 0 is x: the first that it has, which is its signature's first tensor.
static inline int nf_first_part(const nf_spec *spec) { return nf_has_named_sizes(spec->op); }
// -1 if there is none.
nf_op nf_op_named(const char *name);

static inline const nf_format *nf_spec_format(const nf_spec *spec) {
  return &nf_formats[spec->dtype];
}
// Contiguous. Its slices are the outputs of x's slices.
nf_view nf_output_view(const nf_spec *spec);
int64_t nf_output_count(const nf_spec *spec);
// The last axis; or what the form takes.
static inline unsigned nf_usual_axes(nf_op_form form, int rank) {
  const unsigned all = (1U << rank) - 1;
  return form == NF_FLAT_ARRAY ? all : all & ~(all >> (form == NF_PLANES ? 2 : 1));
}
// A view as a target gets it.
nf_view nf_shown_view(nf_op op, nf_view view);
static inline bool nf_is_of_indices(const nf_extra *extra) {
  return extra->role == NF_IDS || extra->role == NF_BOUNDS;
}
// The dtype and the view of an extra: one row, unless the call has named sizes.
nf_spec nf_extra_spec(const nf_spec *spec, int which);
// The same for x, which is part 0, and the extras.
static inline nf_spec nf_part_spec(const nf_spec *spec, int part) {
  return part ? nf_extra_spec(spec, part - 1) : *spec;
}

// Why no call can be like this, or NULL.
const char *nf_spec_refusal(const nf_spec *spec);
void nf_spec_fit(nf_spec *spec);
// The suite's call for the op, the dtype and the view of `spec`.
void nf_spec_fix(nf_spec *spec, int64_t unit, int number);

#endif
