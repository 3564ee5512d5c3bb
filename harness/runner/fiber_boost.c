// Fibers on Boost.Context's two functions with C linkage.
#include "internal.h"

#include <stdlib.h>

typedef struct {
  void *context;
  void *data;
} transfer;

transfer jump_fcontext(void *to, void *data);
void *make_fcontext(void *stack_top, size_t size, void (*entry)(transfer));

// AddressSanitizer must be told of each switch, where it is loaded.
__attribute__((weak)) void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom,
                                                          size_t size);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void *fake_stack, const void **bottom,
                                                           size_t *size);

struct nf_fiber {
  void *context;
  const void *stack;
  size_t size;
  void (*entry)(void);
};

static nf_fiber launcher, *current = &launcher;

static inline void arrive(transfer from, void *fake_stack) {
  nf_fiber *left = from.data;
  left->context = from.context;
  if (__sanitizer_finish_switch_fiber)
    __sanitizer_finish_switch_fiber(fake_stack, &left->stack, &left->size);
}

static void start(transfer from) {
  arrive(from, NULL);
  current->entry();
}

nf_fiber *nf_fiber_new(void (*entry)(void), void *stack, size_t size) {
  nf_fiber *fiber = malloc(sizeof *fiber);
  if (fiber)
    *fiber = (nf_fiber){make_fcontext((char *)stack + size, size, start), stack, size, entry};
  return fiber;
}

void nf_fiber_switch(nf_fiber *to) {
  nf_fiber *from = current;
  void *fake_stack = NULL;
  current = to ? to : &launcher;
  if (current == from)
    return;
  if (__sanitizer_start_switch_fiber)
    __sanitizer_start_switch_fiber(&fake_stack, current->stack, current->size);
  const transfer back = jump_fcontext(current->context, from);
  arrive(back, fake_stack);
}
