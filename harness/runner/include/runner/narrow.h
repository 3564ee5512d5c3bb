// The 16-bit and 8-bit floats, from one template.
#pragma once

namespace nf_runner {

// Rounds to nearest even. A magnitude beyond the range becomes `overflow`.
template <typename Bits, int Mantissa>
Bits narrow(double x, Bits overflow) {
  constexpr int sign = 1 << (8 * sizeof(Bits) - 1), least = 2 - (sign >> (Mantissa + 1));
  if (std::isnan(x))
    return sign - 1;
  int exponent = x == 0 || std::isinf(x) ? least : std::max(std::ilogb(x), least);
  double magnitude = std::nearbyint(std::ldexp(std::fabs(x), Mantissa - exponent)) +
                     std::ldexp(exponent - least, Mantissa);
  return Bits((std::signbit(x) ? sign : 0) | int(std::min(magnitude, double(overflow))));
}

// `Top` is the largest magnitude that is not a NaN.
template <typename Bits, int Mantissa, int Top>
float widen(Bits bits) {
  constexpr unsigned sign = 1U << (8 * sizeof(Bits) - 1), bias = (sign >> (Mantissa + 1)) - 1;
  constexpr bool has_inf = Top % (1 << Mantissa) == 0;
  unsigned magnitude = bits & (sign - 1), wide = magnitude << (23 - Mantissa);
  if (Mantissa == 7) // a bfloat16 is only shifted, NaN or not
    return bit_cast<float>(unsigned(bits) << 16);
  if (magnitude > Top)
    return bit_cast<float>(0x7fffffff);
  float value = has_inf && magnitude == Top
                    ? __builtin_inff()
                    : bit_cast<float>(wide) * bit_cast<float>((254 - bias) << 23);
  return bits & sign ? -value : value;
}

struct Raw16 {
  unsigned short x;
};

template <int Mantissa, int Inf>
struct Float16 {
  unsigned short bits;
  Float16() = default;
  Float16(Raw16 raw) : bits(raw.x) {}
  template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
  Float16(T x) : bits(narrow<unsigned short, Mantissa>(double(x), Inf)) {}
  operator float() const { return widen<unsigned short, Mantissa, Inf>(bits); }
  explicit operator Raw16() const { return {bits}; }

  friend Float16 __hneg(Float16 a) { return __hisnan(a) ? Float16(NAN) : Float16(-float(a)); }
  friend Float16 operator-(Float16 a) { return __hneg(a); }
  friend Float16 __habs(Float16 a) { return std::fabs(float(a)); }
  friend Float16 __hadd(Float16 a, Float16 b) { return double(a) + double(b); }
  friend Float16 __hsub(Float16 a, Float16 b) { return double(a) - double(b); }
  friend Float16 __hmul(Float16 a, Float16 b) { return double(a) * double(b); }
  friend bool __hisnan(Float16 a) { return (a.bits & 0x7fff) > Inf; }
  friend int __hisinf(Float16 a) { return (a.bits & 0x7fff) != Inf ? 0 : a.bits == Inf ? 1 : -1; }
  friend bool __heq(Float16 a, Float16 b) { return a == b; }
  friend bool __hne(Float16 a, Float16 b) { return a < b || a > b; }
  friend bool __hlt(Float16 a, Float16 b) { return a < b; }
  friend bool __hle(Float16 a, Float16 b) { return a <= b; }
  friend bool __hgt(Float16 a, Float16 b) { return a > b; }
  friend bool __hge(Float16 a, Float16 b) { return a >= b; }
  friend Float16 __hmax(Float16 a, Float16 b) { return fmaxf(a, b); }
  friend Float16 __hmin(Float16 a, Float16 b) { return fminf(a, b); }
  friend Float16 __hmax_nan(Float16 a, Float16 b) {
    return __hisnan(a) || __hisnan(b) ? NAN : fmaxf(a, b);
  }
  friend Float16 __hmin_nan(Float16 a, Float16 b) {
    return __hisnan(a) || __hisnan(b) ? NAN : fminf(a, b);
  }
};

template <typename T>
struct alignas(4) Pair {
  T x, y;
  NF_CHECKED(Pair) Pair(T x, T y) : x(x), y(y) {}

  friend Pair __hmax2(Pair a, Pair b) { return {__hmax(a.x, b.x), __hmax(a.y, b.y)}; }
  friend Pair __hmin2(Pair a, Pair b) { return {__hmin(a.x, b.x), __hmin(a.y, b.y)}; }
  friend Pair __hmax2_nan(Pair a, Pair b) { return {__hmax_nan(a.x, b.x), __hmax_nan(a.y, b.y)}; }
  friend Pair __hmin2_nan(Pair a, Pair b) { return {__hmin_nan(a.x, b.x), __hmin_nan(a.y, b.y)}; }
  friend Pair __habs2(Pair a) { return {__habs(a.x), __habs(a.y)}; }
  friend Pair __hgt2(Pair a, Pair b) { return {a.x > b.x, a.y > b.y}; }
  friend Pair __hlt2(Pair a, Pair b) { return __hgt2(b, a); }
  friend Pair __lowhigh2highlow(Pair a) { return {a.y, a.x}; }
  friend float __low2float(Pair a) { return a.x; }
  friend float __high2float(Pair a) { return a.y; }
};

// Conversions to 8 bits saturate.
template <int Mantissa, int Top, int Largest>
struct Float8 {
  unsigned char __x;
  Float8() = default;
  explicit Float8(double x) : __x(narrow<unsigned char, Mantissa>(x, Largest)) {}
  explicit operator float() const { return widen<unsigned char, Mantissa, Top>(__x); }
  explicit operator double() const { return float(*this); }
};

} // namespace nf_runner
