// The modifiers that change what an instruction computes, as the translator passes them on.
#ifndef NF_PTX_MODIFIERS_H
#define NF_PTX_MODIFIERS_H

// Each is spelled as in PTX. With no rounding named, a result is rounded to the nearest.
// clang-format off
#define NF_EACH_MODIFIER(X)                                                                        \
  X(rz, 0x1) X(rzi, 0x1) X(rm, 0x2) X(rmi, 0x2) X(rp, 0x4) X(rpi, 0x4) X(ftz, 0x10) X(sat, 0x20)   \
  X(satfinite, 0x40) X(relu, 0x80) X(NaN, 0x100) X(xorsign, 0x200) X(approx, 0x400)
// clang-format on

#define NF_MODIFIER(name, bit) NF_##name = (bit),
enum { NF_EACH_MODIFIER(NF_MODIFIER) };
#undef NF_MODIFIER

#endif
