// Vector types, and the built-in variables.
#pragma once

#include <runner/runner.h>

namespace nf_runner {

// A GPU faults on a misaligned vector load, where a CPU would not.
template <typename Vector>
const Vector &load(const Vector &vector) {
  auto address = reinterpret_cast<uintptr_t>(&vector);
  __asm__("" : "+r"(address)); // or the compiler would take the type's word for it
  if (address % alignof(Vector))
    nf_runner_fault(
        "misaligned address: a vector is read from one that is no multiple of its size");
  return vector;
}

struct AlignmentCheck { // as gcc and clang describe one
  const char *file;
  unsigned line, column;
  const void *type;
  unsigned char log_alignment, kind;
};

} // namespace nf_runner

// The compiler checks scalars. Kinds past a load and a store only name an address.
extern "C" __attribute__((weak, visibility("hidden"))) void
__ubsan_handle_type_mismatch_v1(void *description, void *address) { // NOLINT: the compiler's name
  const auto *check = static_cast<const nf_runner::AlignmentCheck *>(description);
  if (check->kind <= 1 && reinterpret_cast<uintptr_t>(address) % (1U << check->log_alignment) &&
      nf_runner_is_in_kernel())
    nf_runner_fault("misaligned address: a number is at one that is no multiple of its size");
}

// `float4 v = *pointer` takes the template, which checks. The explicit copy keeps the type
// trivially copyable, so that it can be in a union.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define NF_CHECKED(Vector)                                                                         \
  Vector() = default;                                                                              \
  explicit Vector(const Vector &) = default;                                                       \
  Vector &operator=(const Vector &) = default;                                                     \
  template <typename Same, typename = std::enable_if_t<std::is_same_v<Same, Vector>>>              \
  Vector(const Same &other) : Vector(nf_runner::load(other)) {}
// NOLINTEND(bugprone-macro-parentheses)

#define NF_VECTORS(name, T)                                                                        \
  struct name##1 {                                                                                 \
    T x;                                                                                           \
  };                                                                                               \
  struct alignas(2 * sizeof(T)) name##2 {                                                          \
    T x, y;                                                                                        \
    NF_CHECKED(name##2) constexpr name##2(T x, T y = 0) : x(x), y(y) {}                            \
  };                                                                                               \
  struct name##3 {                                                                                 \
    T x, y, z;                                                                                     \
  };                                                                                               \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 {                                     \
    T x, y, z, w;                                                                                  \
    NF_CHECKED(name##4)                                                                            \
    constexpr name##4(T x, T y = 0, T z = 0, T w = 0) : x(x), y(y), z(z), w(w) {}                  \
  };                                                                                               \
  inline name##1 make_##name##1(T x) { return {x}; }                                               \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                                       \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                               \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

NF_VECTORS(char, signed char)
NF_VECTORS(uchar, unsigned char)
NF_VECTORS(short, short)
NF_VECTORS(ushort, unsigned short)
NF_VECTORS(int, int)
NF_VECTORS(uint, unsigned)
NF_VECTORS(long, long)
NF_VECTORS(ulong, unsigned long)
NF_VECTORS(longlong, long long)
NF_VECTORS(ulonglong, unsigned long long)
NF_VECTORS(float, float)
NF_VECTORS(double, double)
#undef NF_VECTORS

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};

// Variables, not macros: host code often has a blockDim of its own.
extern uint3 threadIdx __asm__("nf_runner_thread_idx");
extern uint3 blockIdx __asm__("nf_runner_block_idx");
extern dim3 blockDim __asm__("nf_runner_block_dim");
extern dim3 gridDim __asm__("nf_runner_grid_dim");
constexpr int warpSize = 32;
