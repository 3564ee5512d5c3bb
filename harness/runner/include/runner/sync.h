// Barriers, shuffles and votes.
#pragma once

#include <runner/runner.h>

inline void __syncthreads() { nf_runner_barrier(false); }
inline int __syncthreads_count(int predicate) { return nf_runner_barrier(predicate != 0); }
inline int __syncthreads_or(int predicate) { return nf_runner_barrier(predicate != 0) != 0; }
inline int __syncthreads_and(int predicate) { return nf_runner_barrier(predicate == 0) == 0; }

// Threads take turns, so memory is always in order.
inline void __threadfence() { __asm__ volatile("" ::: "memory"); }
inline void __threadfence_block() { __threadfence(); }
inline void __threadfence_system() { __threadfence(); }
inline void __nanosleep(unsigned) { nf_runner_yield(true); }
[[noreturn]] inline void __trap() { nf_runner_fault("__trap()"); }

inline void __syncwarp(unsigned mask = ~0U) { nf_runner_ballot(mask, false); }
inline unsigned __ballot_sync(unsigned mask, int predicate) {
  return nf_runner_ballot(mask, predicate != 0);
}
inline int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
inline int __all_sync(unsigned mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }

namespace nf_runner {

template <typename T>
T shuffle(unsigned mask, T value, int source) {
  static_assert(sizeof(T) <= 8, "a shuffle moves at most 8 bytes");
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof value);
  bits = nf_runner_shuffle(mask, bits, source);
  memcpy(static_cast<void *>(&value), &bits, sizeof value);
  return value;
}

// The first lane of the caller's section, where the warp is cut into sections of `width`.
inline int section(int width) {
  if (width < 1 || width > 32 || (width & (width - 1)))
    nf_runner_fault("the width of a shuffle is not a power of two up to 32");
  return nf_runner_lane() & -width;
}

// Calls `visit` with each lane that takes part, and its value.
template <typename T, typename Visit>
void each_lane(unsigned mask, T value, Visit visit) {
  for (unsigned rest = nf_runner_ballot(mask, true); rest; rest &= rest - 1)
    visit(__builtin_ctz(rest), shuffle(mask, value, __builtin_ctz(rest)));
}

} // namespace nf_runner

// As in PTX, only the low five bits of a lane, delta or lane mask count.
template <typename T>
T __shfl_sync(unsigned mask, T value, int lane, int width = 32) {
  return nf_runner::shuffle(mask, value, nf_runner::section(width) + (lane & (width - 1)));
}
template <typename T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  int lane = nf_runner_lane(), source = lane - int(delta % 32);
  return nf_runner::shuffle(mask, value, source >= nf_runner::section(width) ? source : lane);
}
template <typename T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  int lane = nf_runner_lane(), source = lane + int(delta % 32);
  return nf_runner::shuffle(mask, value,
                            source < nf_runner::section(width) + width ? source : lane);
}
template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int lane_mask, int width = 32) {
  int lane = nf_runner_lane(), source = lane ^ (lane_mask & 31);
  return nf_runner::shuffle(mask, value,
                            source < nf_runner::section(width) + width ? source : lane);
}

template <typename T>
unsigned __match_any_sync(unsigned mask, T value) {
  unsigned same = 0;
  nf_runner::each_lane(mask, value, [&](int lane, T other) {
    same |= unsigned(memcmp(&other, &value, sizeof value) == 0) << lane;
  });
  return same;
}
template <typename T>
T __reduce_max_sync(unsigned mask, T value) {
  static_assert(std::is_integral_v<T>, "__reduce_max_sync takes integers");
  nf_runner::each_lane(mask, value, [&](int, T other) { value = std::max(value, other); });
  return value;
}
template <typename T>
T __reduce_add_sync(unsigned mask, T value) {
  unsigned sum = 0;
  nf_runner::each_lane(mask, value, [&](int, T other) { sum += unsigned(other); });
  return T(sum);
}
inline unsigned __reduce_or_sync(unsigned mask, unsigned value) {
  nf_runner::each_lane(mask, value, [&](int, unsigned other) { value |= other; });
  return value;
}
inline unsigned __reduce_and_sync(unsigned mask, unsigned value) {
  return ~__reduce_or_sync(mask, ~value);
}
template <typename T>
T __reduce_min_sync(unsigned mask, T value) {
  return ~__reduce_max_sync(mask, T(~value));
}
