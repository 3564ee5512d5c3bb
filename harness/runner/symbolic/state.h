// What the files of the symbolic executor share: the call under way, and the state of a thread.
#ifndef NF_SYMBOLIC_STATE_H
#define NF_SYMBOLIC_STATE_H

#include "harness/runner/symbolic/flow.h"
#include "harness/runner/symbolic/result.h"

// A register's contents: an expression, or with none, its bits.
typedef struct {
  u64 bits;
  nf_expr expr;
  bool is_literal;
} nf_register;

// A path's condition is that of its parent, and one more test. Number 0 is the routine's own.
typedef struct {
  int parent, depth;
  nf_expr test;
  bool has_lost_paths; // some path under it has merged with one that is not
  int cached_from;     // `cached` has all tests below that ancestor, if it is set
  nf_expr cached;
} nf_condition;

typedef struct {
  int at, condition;
  bool is_next_round; // it has jumped back
  nf_register *live;
} nf_path;

// One call of a routine by one thread.
typedef struct {
  nf_thread *thread;
  const nf_ptx_routine *routine;
  const nf_flow *flow;
  nf_ptx_frame *frame;
  const u8 *parameter_bank;
  nf_register *registers;
  nf_expr entered_if; // the caller's condition
  bool has_called;    // the step's callee has run here
  // The path that runs, and those that wait.
  int at, condition;
  nf_condition *conditions;
  nf_path *waiting;
  int condition_count, condition_room, waiting_count, path_count;
  // The step under way.
  const nf_step *step;
  const nf_meaning *meaning;
  nf_expr stores_if, data[4], loaded[4];
  bool has_loaded;
  u128 v[NF_MOST_OPERANDS];
} nf_activation;

extern struct nf_symbolic_state {
  nf_exprs graph;
  nf_symbolic_call call;
  nf_symbolic_result *result;
} nf_symbolic;

// state.c

static inline bool nf_is_refused(void) { return nf_symbolic.result->refusal[0]; }
// Gives up on the call. Its threads return at once.
void nf_refuse_call(const char *why, const nf_line *place);
void nf_note_danger(nf_expr happens, const char *what, const nf_line *place);
// Any bits, as the result of a step that has no meaning.
nf_expr nf_opaque_result(const nf_step *step, int width);
// Forgets the last call; and writes what the outputs and the dangers depend on.
void nf_state_begin(const nf_symbolic_call *call, nf_symbolic_result *result);
void nf_state_export(int64_t outputs);

nf_expr nf_expr_of(nf_register r, int width);
nf_register nf_register_of(nf_expr x);
// These take an entry of the step's `uses`.
nf_expr nf_read_operand(const nf_activation *a, int use);
void nf_write_operand(nf_activation *a, int use, nf_expr x, bool is_signed);
// Fills in `v`. False if some operand is an expression.
bool nf_gather_operands(nf_activation *a);
s64 nf_perform(nf_activation *a);

// paths.c

// Whether the running path is the thread's only one.
static inline bool nf_is_sure(const nf_activation *a) {
  return !a->waiting_count && a->entered_if == NF_TRUE;
}
nf_expr nf_path_condition(nf_activation *a);
// The running path goes on where `test` holds. Where it does not, a new one waits at the next step.
// False if it never holds here; then nothing has changed.
bool nf_fork(nf_activation *a, nf_expr test);
// Moves the running path to a step, and then lets the earliest path run.
void nf_advance(nf_activation *a, int to);

// memory.c: what each byte of the host's memory holds. All is undefined at first.

void nf_memory_clear(void);
nf_expr nf_memory_load(const u8 *at, int bytes);
void nf_memory_store(const u8 *at, nf_expr x);
bool nf_memory_is_defined(const u8 *at, u64 bytes, bool as_constants);
void nf_memory_copy(const u8 *to, const u8 *from, u64 bytes);
// The bytes are now what the host's memory has, or else undefined.
void nf_memory_fill(const u8 *at, u64 bytes, bool is_defined);

// accesses.c

void nf_accesses_begin(void);
void nf_accesses_end(void);
void nf_access_memory(nf_activation *a, nf_step_role role);
void nf_on_access(nf_thread *t, u8 *at, u32 bytes);

// exchanges.c

void nf_exchanges_begin(void);
void nf_exchange_in_warp(nf_activation *a);
void nf_vote_in_block(nf_activation *a);

#endif
