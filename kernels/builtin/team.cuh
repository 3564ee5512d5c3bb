// A team takes one row at a time. It is a whole warp, or for short rows a single thread.
#pragma once

#include "best.cuh"

namespace builtin {

inline int team_for(int64_t n) { return n > 16 ? 32 : 1; }

struct Team {
  int size;

  __device__ int lane() const { return int(threadIdx.x) % size; }
  __device__ int64_t number() const { return thread_number() / size; }
  __device__ int64_t count() const { return thread_count() / size; }

  // Each lane gets the result of all.
  template <typename W, typename Combine>
  __device__ W combine(W own, Combine both) const {
    for (int step = size / 2; step > 0; step /= 2)
      own = both(own, __shfl_xor_sync(~0U, own, step));
    return own;
  }
  template <typename Term>
  __device__ auto sum(int64_t n, Term term) const {
    decltype(term(n)) own = 0;
    for (int64_t i = lane(); i < n; i += size)
      own += term(i);
    return combine(own, [](auto a, auto b) { return a + b; });
  }
  // It skips NaN, which the sum of exponentials that follows will meet again.
  template <typename Term>
  __device__ auto max(int64_t n, Term term) const {
    decltype(term(n)) own = -INFINITY;
    for (int64_t i = lane(); i < n; i += size)
      own = fmax(own, term(i));
    return combine(own, [](auto a, auto b) { return fmax(a, b); });
  }
};

// Launches a kernel, whose first parameter is its team, for so many rows.
template <typename... Parameters, typename... Arguments>
void launch_teams(void (*kernel)(Team, Parameters...), int team, int64_t rows, cudaStream_t stream,
                  Arguments... arguments) {
  kernel<<<blocks_for(rows * team, 64), 64, 0, stream>>>(Team{team}, arguments...);
}

} // namespace builtin
