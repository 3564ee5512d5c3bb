// Fibers on the C library's contexts, for repros: they make few launches, and should build
// with nothing installed but a compiler.
#include "internal.h"

#include <stdlib.h>
#include <ucontext.h>

struct nf_fiber {
  ucontext_t context;
};

static nf_fiber launcher, *current = &launcher;

nf_fiber *nf_fiber_new(void (*entry)(void), void *stack, size_t size) {
  nf_fiber *volatile fiber = malloc(sizeof *fiber);
  if (fiber) {
    getcontext(&fiber->context);
    fiber->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    fiber->context.uc_link = NULL;
    makecontext(&fiber->context, entry, 0);
  }
  return fiber;
}

void nf_fiber_switch(nf_fiber *to) {
  nf_fiber *from = current;
  current = to ? to : &launcher;
  if (current != from)
    swapcontext(&from->context, &current->context);
}
