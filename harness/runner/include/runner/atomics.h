// Atomics. Threads take turns, so each is a plain update, after which another thread may run.
#pragma once

#include <runner/runner.h>

namespace nf_runner {

template <typename T, typename Update>
T atomic(T *address, Update update) {
  T old = *address, next = update(old);
  *address = next;
  nf_runner_yield(memcmp(&old, &next, sizeof old) == 0);
  return old;
}

// Wraps around, also for signed integers.
template <typename T>
T add(T a, T b) {
  if constexpr (std::is_integral_v<T>)
    return T(uint64_t(a) + uint64_t(b));
  else
    return a + b;
}

template <typename T>
using Any = std::remove_cv_t<T>;
template <typename T>
using Integer = std::enable_if_t<std::is_integral_v<T>, T>;

} // namespace nf_runner

#define NF_ATOMIC(name, Kind, update)                                                              \
  template <typename T>                                                                            \
  T name(T *address, nf_runner::Kind<T> value) {                                                   \
    return nf_runner::atomic(address, [&]([[maybe_unused]] T old) { return T(update); });          \
  }                                                                                                \
  template <typename T>                                                                            \
  T name##_system(T *address, nf_runner::Kind<T> value) {                                          \
    return name(address, value);                                                                   \
  }                                                                                                \
  template <typename T>                                                                            \
  T name##_block(T *address, nf_runner::Kind<T> value) {                                           \
    return name(address, value);                                                                   \
  }

NF_ATOMIC(atomicAdd, Any, nf_runner::add(old, value))
NF_ATOMIC(atomicExch, Any, value)
NF_ATOMIC(atomicSub, Integer, uint64_t(old) - uint64_t(value))
NF_ATOMIC(atomicMin, Integer, std::min(old, value))
NF_ATOMIC(atomicMax, Integer, std::max(old, value))
NF_ATOMIC(atomicAnd, Integer, (old & value))
NF_ATOMIC(atomicOr, Integer, old | value)
NF_ATOMIC(atomicXor, Integer, old ^ value)
NF_ATOMIC(atomicInc, Integer, old >= value ? 0 : old + 1)
NF_ATOMIC(atomicDec, Integer, old == 0 || old > value ? value : old - 1)
#undef NF_ATOMIC

template <typename T>
T atomicCAS(T *address, nf_runner::Integer<T> expected, nf_runner::Integer<T> value) {
  T old = *address;
  if (old == expected)
    *address = value;
  nf_runner_yield(old != expected);
  return old;
}
#define atomicCAS_block atomicCAS
#define atomicCAS_system atomicCAS
