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

static nf_fiber scheduler;

static void start(transfer from) {
  scheduler.context = from.context;
  if (__sanitizer_finish_switch_fiber)
    __sanitizer_finish_switch_fiber(NULL, &scheduler.stack, &scheduler.size);
  ((nf_fiber *)from.data)->entry();
}

nf_fiber *nf_fiber_new(void (*entry)(void), void *stack, size_t size) {
  nf_fiber *fiber = malloc(sizeof *fiber);
  if (fiber)
    *fiber = (nf_fiber){make_fcontext((char *)stack + size, size, start), stack, size, entry};
  return fiber;
}

static inline void switch_to(nf_fiber *to) {
  void *fake_stack = NULL;
  if (__sanitizer_start_switch_fiber)
    __sanitizer_start_switch_fiber(&fake_stack, to->stack, to->size);
  to->context = jump_fcontext(to->context, to).context;
  if (__sanitizer_finish_switch_fiber)
    __sanitizer_finish_switch_fiber(fake_stack, to == &scheduler ? &scheduler.stack : NULL,
                                    to == &scheduler ? &scheduler.size : NULL);
}

void nf_fiber_resume(nf_fiber *fiber) { switch_to(fiber); }
void nf_fiber_suspend(void) { switch_to(&scheduler); }
