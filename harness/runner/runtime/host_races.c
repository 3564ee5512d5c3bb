// The host's accesses are seen by protecting its pages. A page that unfinished work has no part in
// is opened at its first fault; on any other, each access is checked and then single-stepped.
#define _GNU_SOURCE 1 // for the names of registers
#include "host_races.h"

#include "races.h"
#include "streams.h"

#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { PAGE = 4096, TRAP_FLAG = 1 << 8, FAULT_IS_WRITE = 1 << 1, MOST_STEPPED = 8 };

static bool is_watching;
static struct sigaction earlier_fault, earlier_trap;
static u64 stepped[MOST_STEPPED];
static int stepped_count;

static u8 bytes_within(u64 word, const nf_range_access *r) {
  const u64 from = r->start > word ? r->start - word : 0,
            to = r->end - word < 4 ? r->end - word : 4;
  return (u8)((1U << to) - (1U << from));
}

// Finds an access of unfinished work that conflicts with the range. Sets `flag_time` instead if the
// host only reads a flag that a kernel stored.
static bool find_rival(const nf_range_access *r, nf_viewpoint from, nf_party *rival,
                       u32 *flag_time) {
  for (const nf_range_access *old = nf_ranges; old < nf_ranges + nf_range_count; old++) {
    *rival = nf_party_of_range(old);
    if (old->start < r->end && r->start < old->end && (old->writes || r->writes) &&
        old->time != r->time && !nf_streams_is_complete(old->time, from))
      return true;
  }
  for (u64 word = r->start / 4 * 4; word < r->end; word += 4) {
    const u32 *head = nf_shadow_find(word);
    word |= head ? 0 : 252;
    for (u32 i = head ? *head : 0; i; i = nf_accesses[i].next) {
      const nf_access *a = &nf_accesses[i];
      if (!(a->bytes & bytes_within(word, r)) || !(a->changes || r->writes) ||
          nf_streams_is_complete(a->time, from))
        continue;
      *rival = nf_party_of(a, a->lanes);
      if (!flag_time || r->writes || (a->how & (NF_STRONG | NF_UPDATES)) != NF_STRONG)
        return true;
      *flag_time = a->time;
    }
  }
  return false;
}

static bool check_range(const nf_range_access *r, nf_viewpoint from, u32 *flag_time) {
  nf_party parties[2] = {nf_party_of_range(r)};
  if (!find_rival(r, from, &parties[1], flag_time))
    return false;
  const bool rival_writes = !parties[1].is_read;
  nf_notice_conflict(
      (nf_conflict){parties[rival_writes], parties[!rival_writes],
                    .hint = from == NF_ON_HOST ? "the host has not waited for that stream" : NULL});
  return true;
}

void nf_races_range(nf_range_access range) {
  if (!nf_streams_is_alone())
    check_range(&range, NF_AT_START, NULL);
  nf_shadow_add_range(range);
}

static void protect(u64 start, u64 end, int protection) {
  if (start < end) // NOLINTNEXTLINE(performance-no-int-to-ptr): it is the host's address
    mprotect((void *)start, end - start, protection);
}

static u64 first_page(const nf_host_memory *m) { return ((u64)m->start + PAGE - 1) / PAGE * PAGE; }
static u64 end_of_pages(const nf_host_memory *m) {
  return ((u64)m->start + m->bytes + (m->kind == NF_REGISTERED_MEMORY ? 0 : PAGE - 1)) / PAGE *
         PAGE;
}

static bool is_watched(u64 address) {
  for (const nf_host_memory *m = nf_ptx_host_memory; m; m = m->next)
    if (address >= first_page(m) && address < end_of_pages(m))
      return true;
  return false;
}

static bool has_rival(u64 page, bool writes) {
  return find_rival(&(nf_range_access){page, page + PAGE, .writes = writes}, NF_ON_HOST,
                    &(nf_party){0}, NULL);
}

static void on_fault(int number, siginfo_t *info, void *context) {
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  const u64 address = (u64)info->si_addr, page = address / PAGE * PAGE;
  if (!is_watched(address)) { // the access is made again, and crashes
    sigaction(number, &earlier_fault, NULL);
    return;
  }
  const bool writes = registers[REG_ERR] & FAULT_IS_WRITE;
  if (!has_rival(page, writes)) {
    protect(page, page + PAGE, writes ? PROT_READ | PROT_WRITE : PROT_READ);
    return;
  }
  protect(page, page + PAGE, PROT_READ | PROT_WRITE);
  u32 flag_time = 0;
  const nf_range_access access = {address, address + 1, 0,
                                  writes,  "the host",  (uintptr_t)registers[REG_RIP] + 1};
  if (!check_range(&access, NF_ON_HOST, &flag_time) && stepped_count < MOST_STEPPED) {
    stepped[stepped_count++] = page;
    registers[REG_EFL] |= TRAP_FLAG;
  }
  if (flag_time)
    nf_streams_observe_on_host(flag_time);
}

static void on_trap(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
  for (; stepped_count; stepped_count--)
    protect(stepped[stepped_count - 1], stepped[stepped_count - 1] + PAGE, PROT_NONE);
}

void nf_races_watch_host(bool is_on) {
  if (is_on == is_watching)
    return;
  is_watching = is_on;
  const struct sigaction fault = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO},
                         trap = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, is_on ? &fault : &earlier_fault, is_on ? &earlier_fault : NULL);
  sigaction(SIGTRAP, is_on ? &trap : &earlier_trap, is_on ? &earlier_trap : NULL);
  for (const nf_host_memory *m = nf_ptx_host_memory; m; m = m->next)
    protect(first_page(m), end_of_pages(m), is_on ? PROT_NONE : PROT_READ | PROT_WRITE);
}
