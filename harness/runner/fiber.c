// Fibers, for x86-64. A kernel spends much of its time switching, so the switch is our own: it ends
// in a `ret`, which keeps the processor's guesses of later returns right, and it leaves the
// floating point modes alone, which no thread changes. Library switches do neither.
#include "internal.h"

#include <stdlib.h>

enum { SAVED_REGISTERS = 6 };

__attribute__((visibility("hidden"))) void nf_switch_stacks(void ***from, void **to);
__asm__(".pushsection .text\n"
        ".globl nf_switch_stacks\n.hidden nf_switch_stacks\n.type nf_switch_stacks, @function\n"
        "nf_switch_stacks:\n"
        "  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "  mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "  ret\n"
        ".size nf_switch_stacks, . - nf_switch_stacks\n.popsection");

// AddressSanitizer must be told of each switch, where it is loaded.
__attribute__((weak)) void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom,
                                                          size_t size);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void *fake_stack, const void **bottom,
                                                           size_t *size);

struct nf_fiber {
  void **top;
  const void *stack;
  size_t size;
  void (*entry)(void);
};

static nf_fiber launcher, *current = &launcher, *previous;

static void start(void) {
  if (__sanitizer_finish_switch_fiber)
    __sanitizer_finish_switch_fiber(NULL, &previous->stack, &previous->size);
  current->entry();
}

nf_fiber *nf_fiber_new(void (*entry)(void), void *stack, size_t size) {
  nf_fiber *fiber = malloc(sizeof *fiber);
  uintptr_t *end = (uintptr_t *)((char *)stack + size);
  end[-1] = 0; // where `start` would return to, which ends a backtrace
  end[-2] = (uintptr_t)start;
  if (fiber)
    *fiber = (nf_fiber){(void **)end - 2 - SAVED_REGISTERS, stack, size, entry};
  return fiber;
}

static __attribute__((noinline)) void switch_under_asan(nf_fiber *from) {
  void *fake_stack = NULL;
  previous = from;
  __sanitizer_start_switch_fiber(&fake_stack, current->stack, current->size);
  nf_switch_stacks(&from->top, current->top);
  __sanitizer_finish_switch_fiber(fake_stack, &previous->stack, &previous->size);
}

void nf_fiber_switch(nf_fiber *to) {
  nf_fiber *from = current;
  current = to ? to : &launcher;
  if (current != from && __sanitizer_start_switch_fiber)
    switch_under_asan(from);
  else if (current != from)
    nf_switch_stacks(&from->top, current->top);
}
