#include "forms.h"

#define S " s16|s32|s64"
#define INT " s16|u16|s32|u32|s64|u64"
#define INT32 " s32|u32"
#define LONG " s32|u32|s64|u64"
#define ANY_INT " s8|u8|s16|u16|s32|u32|s64|u64"
#define BITS " b16|b32|b64"
#define WORDS " b32|b64"
#define PLAIN " b16|b32|b64|s16|u16|s32|u32|s64|u64|f32|f64"
#define FLOAT " f16|bf16|f32|f64"
#define ANY_FLOAT " f16|bf16|f16x2|bf16x2|f32|f64"
#define HALVES " f16x2|bf16x2"
#define ROUND " rn|rz|rm|rp"
#define TO_WHOLE " rni|rzi|rmi|rpi"
#define INT_TEST " eq|ne|lt|le|gt|ge|lo|ls|hi|hs"
#define FLOAT_TEST " eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan"
#define WITH " and|or|xor"
#define SHARED "shared|shared::cta|shared::cluster"
#define SPACE " global|local|const|param|param::entry|param::func|" SHARED
#define ORDER " ~relaxed|acquire|release|acq_rel|sc ~cta|cluster|gpu|sys"
#define HINTS                                                                                      \
  " ~L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate"          \
  " ~L2::evict_normal|L2::evict_first|L2::evict_last ~L2::64B|L2::128B|L2::256B ~L2::cache_hint"
#define ATOM_SPACE " global|" SHARED "?" ORDER " ~L2::cache_hint"
#define MBARRIER " b64 " SHARED "?" ORDER

#define FLOAT_OP(type, b, c) "nf_ptx_float(NF_FLOAT_@0, NF_@" #type ", $M, $1, " b ", " c ")"
#define F32(n) "nf_f32($" #n ", $Z)"
#define F64(n) "nf_f64($" #n ", 0)"
// Of the operands in slot `type`'s type, or of their upper halves.
#define TEST(type) "NF_@1(nf_@" #type "($1, $Z), nf_@" #type "($2, $Z))"
#define TEST_HIGH(type) "NF_@1(nf_@" #type "($1 >> 16, $Z), nf_@" #type "($2 >> 16, $Z))"
#define HIGH "(($w)$1 * $2 >> $B)"
#define PRODUCT_24 "nf_low_24($1, $S) * nf_low_24($2, $S)"
#define ATOMIC(update) "NF_ATOMIC($t, $1, $H, " update ", $U, $P)"
#define ATOMIC_SUM ATOMIC("nf_ptx_atomic_sum(NF_@3, NF_IS_IN(NF_shared, where), old, $2)")
#define BARRIER(count, predicate)                                                                  \
  "nf_ptx_barrier(NF_BARRIER_@1, $1, " count ", " predicate ", $A, $P)"
#define ARRIVE(bytes, count, drops)                                                                \
  "nf_ptx_mbarrier_arrive(t, $1, " bytes ", " count ", " drops ", $P)"
#define ALIGNED " sync aligned"
#define FACTOR " f16|bf16|tf32|e4m3|e5m2|f64|s4|u4|s8|u8"
#define SUM " f16|f32|f64|s32"
#define PRODUCT(a, b, sum, ...)                                                                    \
  "(nf_product){$N, NF_ELEMENT_" a ", NF_ELEMENT_" b ", NF_ELEMENT_" sum ", " __VA_ARGS__ "}"
#define WMMA(pattern, a, b, sum)                                                                   \
  {                                                                                                \
    NF_ACTS, "wmma satfinite?" pattern " mma m*" ALIGNED " row|col row|col ~rn", "l=lll",          \
        "nf_ptx_wmma(t, " PRODUCT(a, b, sum, "#1") ", $0, $1, $2, $3, $P)"                         \
  }
#define FRAGMENT(role)                                                                             \
  role " row? col? f16|bf16|tf32|f32|f64|s8|u8|s32" ALIGNED " m* global|" SHARED "?"
#define ACCESS(own, address, stride)                                                               \
  "nf_ptx_wmma_access(t, (nf_fragment){$N, NF_MATRIX_@2, NF_ELEMENT_@5, #3}, " own ", " address    \
  ", " stride ", $P)"
#define WGMMA(operands, is_negated, transposed)                                                    \
  {                                                                                                \
    NF_ACTS, "wgmma satfinite?" SUM FACTOR FACTOR " mma_async m64n*" ALIGNED, operands,            \
        "nf_ptx_wgmma(t, " PRODUCT("@3", "@4", "@2",                                               \
                                   "#1, 1, " is_negated) ", $0, $1, $2, $3, " transposed ", $P)"   \
  }
#define TENSOR " async bulk tensor 1d|2d|3d|4d|5d ~tile ~L2::cache_hint "
#define REPLACE(name, operands, field)                                                             \
  {                                                                                                \
    NF_ACTS, "tensormap replace tile b1024 global|shared::cta? b32|b64 " name, operands,           \
        "nf_ptx_tensor_map_at(t, $1, $P)->" field                                                  \
  }

const nf_form nf_forms[] = {
    // Moves, and the flow of control.
    {NF_HAS_EMITTER, "mov pred|b16|b32|b64|b128|s16|u16|s32|u32|s64|u64|f32|f64"},
    {NF_HAS_EMITTER,
     "ld|ldu|st" SPACE "? v2|v4? b8|b16|b32|b64|b128|s8|u8|s16|u16|s32|u32|s64|u64|f32|f64"
     " weak|volatile|relaxed|acquire|release? ~cta|cluster|gpu|sys ca|cg|cs|lu|cv|wb|wt? "
     "~nc" HINTS},
    {NF_HAS_EMITTER, "cvta to?" SPACE " u64"},
    {NF_HAS_EMITTER, "bra|call|ret|exit ~uni"},
    {NF_HAS_EMITTER, "brx idx ~uni"},
    {NF_ACTS, "isspacep shared|local", "p=q", "NF_IS_IN(NF_@1, $1)"},
    {NF_ACTS, "isspacep shared::cta|shared::cluster", "p=q", "NF_IS_IN(NF_shared, $1)"},
    {NF_ACTS, "isspacep global", "p=q", "!NF_IS_IN(NF_shared, $1) && !NF_IS_IN(NF_local, $1)"},
    {NF_ACTS, "trap", "", "nf_ptx_fault(\"__trap()\", $P)"},

    // Integers.
    {NF_COMPUTES, "add|sub" INT, "t=tt", "NF_@0($1, $2)"},
    {NF_COMPUTES, "add|sub sat s32", "t=tt", "nf_clamp(NF_@0((s64)$1, $2), 32, 1)"},
    {NF_COMPUTES, "add u16x2|s16x2", "t=tt", "nf_ptx_halves('+', $1, $2, 0, 0)"},
    {NF_COMPUTES, "add cc" LONG, "t=tt", "nf_carry(&carry, $1, $2, 0, $B)"},
    {NF_COMPUTES, "addc cc" LONG, "t=tt", "nf_carry(&carry, $1, $2, carry, $B)"},
    {NF_COMPUTES, "addc" LONG, "t=tt", "$1 + $2 + carry"},
    {NF_COMPUTES, "sub cc" LONG, "t=tt", "nf_carry(&carry, $1, ~$2, 1, $B)"},
    {NF_COMPUTES, "subc cc" LONG, "t=tt", "nf_carry(&carry, $1, ~$2, carry, $B)"},
    {NF_COMPUTES, "subc" LONG, "t=tt", "$1 + ~$2 + carry"},
    {NF_COMPUTES, "mul lo" INT, "t=tt", "$1 * $2"},
    {NF_COMPUTES, "mul hi" INT, "t=tt", HIGH},
    {NF_COMPUTES, "mul wide s16|u16|s32|u32", "w=tt", "($w)$1 * $2"},
    {NF_COMPUTES, "mad lo" INT, "t=ttt", "$1 * $2 + $3"},
    {NF_COMPUTES, "mad hi" INT, "t=ttt", HIGH " + $3"},
    {NF_COMPUTES, "mad hi sat s32", "t=ttt", "nf_clamp(" HIGH " + $3, 32, 1)"},
    {NF_COMPUTES, "mad wide s16|u16|s32|u32", "w=ttw", "($w)$1 * $2 + $3"},
    {NF_COMPUTES, "mad lo cc" LONG, "t=ttt", "nf_carry(&carry, $1 * $2, $3, 0, $B)"},
    {NF_COMPUTES, "mad hi cc" LONG, "t=ttt", "nf_carry(&carry, " HIGH ", $3, 0, $B)"},
    {NF_COMPUTES, "madc lo cc" LONG, "t=ttt", "nf_carry(&carry, $1 * $2, $3, carry, $B)"},
    {NF_COMPUTES, "madc hi cc" LONG, "t=ttt", "nf_carry(&carry, " HIGH ", $3, carry, $B)"},
    {NF_COMPUTES, "madc lo" LONG, "t=ttt", "$1 * $2 + $3 + carry"},
    {NF_COMPUTES, "madc hi" LONG, "t=ttt", HIGH " + $3 + carry"},
    {NF_COMPUTES, "mul24 lo" INT32, "t=tt", PRODUCT_24},
    {NF_COMPUTES, "mul24 hi" INT32, "t=tt", PRODUCT_24 " >> 16"},
    {NF_COMPUTES, "mad24 lo" INT32, "t=ttt", PRODUCT_24 " + $3"},
    {NF_COMPUTES, "mad24 hi" INT32, "t=ttt", "(" PRODUCT_24 " >> 16) + $3"},
    {NF_COMPUTES, "sad" INT, "t=ttt", "($1 < $2 ? $2 - $1 : $1 - $2) + $3"},
    {NF_COMPUTES, "div|rem" S, "t=tt", "nf_signed_@0($1, $2)"},
    {NF_COMPUTES, "div|rem u16|u32|u64", "t=tt", "nf_unsigned_@0($1, $2)"},
    {NF_COMPUTES, "abs" S, "t=t", "$1 < 0 ? -$1 : $1"},
    {NF_COMPUTES, "neg" S, "t=t", "-$1"},
    {NF_COMPUTES, "min" INT, "t=tt", "$1 < $2 ? $1 : $2"},
    {NF_COMPUTES, "max" INT, "t=tt", "$1 > $2 ? $1 : $2"},
    {NF_COMPUTES, "min relu s32", "t=tt", "nf_clamp($1 < $2 ? $1 : $2, 32, 0)"},
    {NF_COMPUTES, "max relu s32", "t=tt", "nf_clamp($1 > $2 ? $1 : $2, 32, 0)"},
    {NF_COMPUTES, "min relu? u16x2|s16x2", "t=tt", "nf_ptx_halves('<', $1, $2, $S, $M)"},
    {NF_COMPUTES, "max relu? u16x2|s16x2", "t=tt", "nf_ptx_halves('>', $1, $2, $S, $M)"},
    {NF_COMPUTES, "dp4a" INT32 INT32, "n=tun", "nf_ptx_dot($1, $2, 4, $S, $s) + $3"},
    {NF_COMPUTES, "dp2a lo" INT32 INT32, "n=tun", "nf_ptx_dot($1, $2, 2, $S, $s) + $3"},
    {NF_COMPUTES, "dp2a hi" INT32 INT32, "n=tun", "nf_ptx_dot($1, $2 >> 16, 2, $S, $s) + $3"},

    // Bits. A shift by more than the width shifts everything out.
    {NF_COMPUTES, "and|or|xor pred|b16|b32|b64", "t=tt", "NF_@0($1, $2)"},
    {NF_COMPUTES, "not pred", "t=t", "!$1"},
    {NF_COMPUTES, "not" BITS, "t=t", "~$1"},
    {NF_COMPUTES, "cnot" BITS, "t=t", "!$1"},
    {NF_COMPUTES, "lop3 b32", "t=ttti", "nf_lop3($1, $2, $3, $4)"},
    {NF_COMPUTES, "shl" BITS, "t=tn", "$2 < $B ? $1 << $2 % $B : 0"},
    {NF_COMPUTES, "shr b16|b32|b64|u16|u32|u64", "t=tn", "$2 < $B ? $1 >> $2 % $B : 0"},
    {NF_COMPUTES, "shr" S, "t=tn", "$1 >> ($2 < $B ? $2 : $B - 1)"},
    {NF_COMPUTES, "shf l|r clamp|wrap b32", "t=ttn", "nf_funnel_@1($1, $2, nf_@2_shift($3))"},
    {NF_COMPUTES, "vshr u32 u32 u32 clamp add", "t=ttt",
     "nf_funnel_r($1, 0, nf_clamp_shift($2)) + $3"},
    {NF_COMPUTES, "popc" WORDS, "n=t", "__builtin_popcountll($1)"},
    {NF_COMPUTES, "clz" WORDS, "n=t", "$1 ? __builtin_clzll($1) - (64 - $B) : $B"},
    {NF_COMPUTES, "brev" WORDS, "t=t", "nf_ptx_brev($1, $B)"},
    {NF_COMPUTES, "bfind" LONG, "n=t", "nf_ptx_bfind($1, $B, $S, 0)"},
    {NF_COMPUTES, "bfind shiftamt" LONG, "n=t", "nf_ptx_bfind($1, $B, $S, 1)"},
    {NF_COMPUTES, "bfe" LONG, "t=tnn", "nf_ptx_bfe($1, $2, $3, $B, $S)"},
    {NF_COMPUTES, "bfi" WORDS, "t=ttnn", "nf_ptx_bfi($1, $2, $3, $4, $B)"},
    {NF_COMPUTES, "fns b32", "t=tns", "nf_ptx_fns($1, $2, $3)"},
    {NF_COMPUTES, "bmsk clamp|wrap b32", "t=nn", "nf_ptx_bmsk(nf_@1_shift($1), nf_@1_shift($2))"},
    {NF_COMPUTES, "szext clamp|wrap" INT32, "t=tn", "nf_ptx_bfe($1, 0, nf_@1_shift($2), 32, $S)"},
    {NF_COMPUTES, "prmt b32", "t=ttt", "nf_prmt($1, $2, $3)"},
    {NF_COMPUTES, "prmt b32 f4e|b4e|rc8|ecl|ecr|rc16", "t=ttt",
     "nf_prmt($1, $2, NF_@2 >> $3 % 4 * 16)"},

    // Comparisons and choices.
    {NF_COMPUTES, "selp" PLAIN, "t=ttp", "$3 ? $1 : $2"},
    {NF_COMPUTES, "slct" PLAIN " s32", "t=ttu", "$3 >= 0 ? $1 : $2"},
    {NF_COMPUTES, "slct ftz?" PLAIN " f32", "t=ttu", F32(3) " >= 0 ? $1 : $2"},
    {NF_COMPUTES, "setp" INT_TEST INT "|b16|b32|b64", "p=tt", "NF_@1($1, $2)", "!NF_@1($1, $2)"},
    {NF_COMPUTES, "setp" INT_TEST WITH INT "|b16|b32|b64", "p=ttp", "NF_@2(NF_@1($1, $2), $3)",
     "NF_@2(!NF_@1($1, $2), $3)"},
    {NF_COMPUTES, "setp" FLOAT_TEST " ftz? f16|bf16", "p=tt", TEST(3)},
    {NF_COMPUTES, "setp" FLOAT_TEST " ftz? f32|f64", "p=tt", TEST(3), "!" TEST(3)},
    {NF_COMPUTES, "setp" FLOAT_TEST " ftz?" HALVES, "p=tt", TEST(3), TEST_HIGH(3)},
    {NF_COMPUTES, "setp" FLOAT_TEST WITH " ftz? f16|bf16", "p=ttp", "NF_@2(" TEST(4) ", $3)"},
    {NF_COMPUTES, "setp" FLOAT_TEST WITH " ftz? f32|f64", "p=ttp", "NF_@2(" TEST(4) ", $3)",
     "NF_@2(!" TEST(4) ", $3)"},
    {NF_COMPUTES, "set" INT_TEST " u32|s32|f32" INT, "t=uu", "NF_@1($1, $2) ? NF_TRUE_@2 : 0"},
    {NF_COMPUTES, "set" FLOAT_TEST " ftz? u32|s32|f32 f32|f64", "t=uu",
     TEST(4) " ? NF_TRUE_@3 : 0"},
    {NF_COMPUTES, "set" FLOAT_TEST " ftz? u16|u32|s32|f16|bf16 f16|bf16", "t=uu",
     TEST(4) " ? NF_TRUE_@3 : 0"},
    {NF_COMPUTES, "set" FLOAT_TEST " ftz? u32|s32|f16x2|bf16x2" HALVES, "t=uu",
     "NF_TRUE_@3 & ((" TEST(4) " ? 0xffff : 0) | (" TEST_HIGH(4) " ? 0xffff0000 : 0))"},
    {NF_COMPUTES, "testp finite|infinite|number|notanumber|normal|subnormal f32|f64", "p=t",
     "NF_@1(nf_@2($1, 0))"},

    // Floats. The rows that come first are quicker ways to what later ones would give.
    {NF_COMPUTES, "add|sub rn? ftz? f32", "t=tt",
     "nf_f32_result(NF_@0(" F32(1) ", " F32(2) "), $Z)"},
    {NF_COMPUTES, "mul rn? f32", "t=tt", "nf_f32_result(" F32(1) " * " F32(2) ", 0)"},
    {NF_COMPUTES, "div rn f32", "t=tt", "nf_f32_result(" F32(1) " / " F32(2) ", 0)"},
    {NF_COMPUTES, "fma rn f32", "t=ttt",
     "nf_f32_result(__builtin_fmaf(" F32(1) ", " F32(2) ", " F32(3) "), 0)"},
    {NF_COMPUTES, "fma rm f32", "t=ttt", "nf_f32_fma_down(" F32(1) ", " F32(2) ", " F32(3) ")"},
    {NF_COMPUTES, "mul rn? ftz f32", "t=tt", "nf_f32_flushed((double)" F32(1) " * " F32(2) ")"},
    {NF_COMPUTES, "div approx|full ftz f32", "t=tt",
     "nf_f32_flushed(nf_quotient(" F32(1) ", " F32(2) ", $M))"},
    {NF_COMPUTES, "rcp rn|approx ftz f32", "t=t", "nf_f32_flushed(1.0 / " F32(1) ")"},
    {NF_COMPUTES, "fma rn ftz f32", "t=ttt",
     "nf_f32_flushed_fma(" F32(1) ", " F32(2) ", " F32(3) ")"},
    {NF_COMPUTES, "ex2 approx ftz? f32", "t=t", "nf_f32_result(nf_exp2(" F32(1) "), $Z)"},
    {NF_COMPUTES, "div full f32", "t=tt", "nf_f32_result(" F32(1) " / " F32(2) ", 0)"},
    {NF_COMPUTES, "rcp rn|approx f32", "t=t", "nf_f32_result(1 / " F32(1) ", 0)"},
    {NF_COMPUTES, "sqrt rn|approx ftz? f32", "t=t",
     "nf_f32_result(__builtin_sqrtf(" F32(1) "), 0)"},
    {NF_COMPUTES, "rsqrt approx ftz? f32", "t=t",
     "nf_f32_result((float)(1 / __builtin_sqrt(" F32(1) ")), 0)"},
    {NF_COMPUTES, "neg ftz? f32", "t=t", "nf_f32_result(-" F32(1) ", 0)"},
    {NF_COMPUTES, "abs ftz? f32", "t=t", "nf_f32_result(__builtin_fabsf(" F32(1) "), 0)"},
    {NF_COMPUTES, "min ftz? f32", "t=tt", "nf_f32_extreme(0, $1, $2, $Z)"},
    {NF_COMPUTES, "max ftz? f32", "t=tt", "nf_f32_extreme(1, $1, $2, $Z)"},
    {NF_COMPUTES, "add|sub|mul rn? f64", "t=tt",
     "nf_f64_result(NF_@0(" F64(1) ", " F64(2) "), NF_FLOAT_@0, $1, $2, 0)"},
    {NF_COMPUTES, "fma rn f64", "t=ttt",
     "nf_f64_result(__builtin_fma(" F64(1) ", " F64(2) ", " F64(3) "), NF_FLOAT_fma, $1, $2, $3)"},
    {NF_COMPUTES, "div rn f64", "t=tt",
     "nf_f64_result(" F64(1) " / " F64(2) ", NF_FLOAT_div, $1, $2, 0)"},
    {NF_COMPUTES, "add|sub|mul" ROUND "? ftz? sat?" ANY_FLOAT, "t=tt", FLOAT_OP(4, "$2", "0")},
    {NF_COMPUTES, "fma|mad" ROUND " ftz? sat? f32|f64", "t=ttt", FLOAT_OP(4, "$2", "$3")},
    {NF_COMPUTES, "fma rn ftz? sat|relu? f16|bf16|f16x2|bf16x2", "t=ttt", FLOAT_OP(4, "$2", "$3")},
    {NF_COMPUTES, "div" ROUND "|approx|full ftz? f32|f64", "t=tt", FLOAT_OP(3, "$2", "0")},
    {NF_COMPUTES, "rcp|sqrt" ROUND "|approx ftz? f32|f64", "t=t", FLOAT_OP(3, "0", "0")},
    {NF_COMPUTES, "rsqrt|sin|cos|lg2|ex2|tanh approx ftz?" ANY_FLOAT, "t=t", FLOAT_OP(3, "0", "0")},
    {NF_COMPUTES, "abs|neg ftz?" ANY_FLOAT, "t=t", FLOAT_OP(2, "0", "0")},
    {NF_COMPUTES, "min|max ftz? NaN?" ANY_FLOAT, "t=tt", FLOAT_OP(3, "$2", "0")},
    {NF_COMPUTES, "min|max ftz? NaN? xorsign abs" ANY_FLOAT, "t=tt", FLOAT_OP(5, "$2", "0")},
    {NF_COMPUTES, "copysign f32|f64", "t=tt", "$1 >> ($B - 1) << ($B - 1) | $2 << 1 >> 1"},

    // Conversions.
    {NF_COMPUTES, "cvt" ANY_INT ANY_INT, "t=u", "$1"},
    {NF_COMPUTES, "cvt sat" ANY_INT ANY_INT, "t=u", "nf_clamp($1, $B, $S)"},
    {NF_COMPUTES, "cvt f32 f16", "t=u", "nf_f32_result(nf_f16($1, 0), 0)"},
    {NF_COMPUTES, "cvt" ROUND "? f32 bf16", "t=u", "(u32)$1 << 16"},
    {NF_COMPUTES, "cvt rn f16x2 e4m3x2|e5m2x2", "t=u", "nf_ptx_widen_bytes(NF_@3, $1)"},
    {NF_COMPUTES, "cvt rn f16|bf16 f32", "t=u", "nf_to_@2($1)"},
    {NF_COMPUTES, "cvt rn f16x2 f32", "t=uu", "(u32)nf_to_f16($1) << 16 | nf_to_f16($2)"},
    {NF_COMPUTES, "cvt rn bf16x2 f32", "t=uu", "(u32)nf_to_bf16($1) << 16 | nf_to_bf16($2)"},
    {NF_COMPUTES, "cvt sat f32 f32", "t=u", F32(1) " > 1 ? 0x3f800000 : " F32(1) " > 0 ? $1 : 0"},
    {NF_COMPUTES, "cvt f32 f32", "t=u", "$1"},
    {NF_COMPUTES, "cvt f64 f64", "t=u", "$1"},
    {NF_COMPUTES, "cvt rn f32" ANY_INT, "t=u", "nf_f32_result((float)$1, 0)"},
    {NF_COMPUTES, "cvt" ROUND " ftz? sat?" FLOAT ANY_INT, "t=u",
     "nf_ptx_from_integer(NF_@4, $M, $1)"},
    {NF_COMPUTES, "cvt" TO_WHOLE " ftz? sat?" ANY_INT FLOAT, "t=u",
     "nf_ptx_to_integer($B, $S, NF_@5, $M, $1)"},
    {NF_COMPUTES, "cvt" TO_WHOLE " ftz? sat?" FLOAT FLOAT, "t=u",
     "nf_ptx_convert(NF_@4, NF_@5, $M, 1, $1, 0)"},
    {NF_COMPUTES, "cvt" ROUND "? ftz? sat?" FLOAT FLOAT, "t=u",
     "nf_ptx_convert(NF_@4, NF_@5, $M, 0, $1, 0)"},
    {NF_COMPUTES, "cvt rn|rz relu? satfinite? f16|bf16 f32", "t=u",
     "nf_ptx_convert(NF_@4, NF_f32, $M, 0, $1, 0)"},
    {NF_COMPUTES, "cvt rn|rz relu? satfinite? f16x2|bf16x2|e4m3x2|e5m2x2 f32", "t=uu",
     "nf_ptx_convert(NF_@4, NF_f32, $M, 0, $1, $2)"},
    {NF_COMPUTES, "cvt rn relu? satfinite? f16x2|e4m3x2|e5m2x2 f16x2|e4m3x2|e5m2x2", "t=u",
     "nf_ptx_convert(NF_@4, NF_@5, $M, 0, $1, 0)"},
    {NF_ACTS, "cvt rna? rn|rz? satfinite? relu? tf32 f32", "t=t", "nf_ptx_to_tf32($1, $M, #1)"},

    // Warps.
    {NF_SHUFFLES, "shfl sync up|down|bfly|idx b32", "t=tnnm",
     "nf_shuffle_source(NF_SHUFFLE_@2, t->lane, $2, $3)", ""},
    {NF_COMBINES, "vote sync ballot b32", "t=pm", "nf_runner_ballot($2, $1)"},
    {NF_COMBINES, "vote sync any pred", "t=pm", "nf_runner_ballot($2, $1) != 0"},
    {NF_COMBINES, "vote sync all pred", "t=pm", "nf_runner_ballot($2, !$1) == 0"},
    {NF_COMBINES, "vote sync uni pred", "t=pm", "nf_ptx_match($2, $1) == nf_runner_ballot($2, 1)"},
    {NF_COMBINES, "match any sync" WORDS, "n=tm", "nf_ptx_match($2, $1)"},
    {NF_COMBINES, "match all sync" WORDS, "n=tm", "nf_ptx_match_all($2, $1)", "result != 0"},
    {NF_COMBINES, "redux sync add|min|max|and|or|xor s32|u32|b32", "t=tm",
     "nf_ptx_redux($2, NF_REDUX_@2, $1)"},
    {NF_COMBINES, "elect sync", "n=m", "__builtin_ctz(nf_runner_ballot($1, 1))",
     "result == t->lane"},
    {NF_ACTS, "activemask b32", "t=", "nf_ptx_converge($K)"},
    {NF_ACTS, "bar warp sync", "m", "nf_runner_ballot($1, 0)"},

    // Barriers and fences. Threads take turns, so memory is always in order.
    {NF_ACTS, "bar|barrier sync ~cta ~aligned", "n", BARRIER("0", "0")},
    {NF_ACTS, "bar|barrier sync|arrive ~cta ~aligned", "nn", BARRIER("$2", "0")},
    {NF_ACTS, "bar|barrier popc|and|or red u32|pred ~cta ~aligned", "t=np", BARRIER("0", "$2")},
    {NF_ACTS, "bar|barrier popc|and|or red u32|pred ~cta ~aligned", "t=nnp", BARRIER("$2", "$3")},
    {NF_ACTS, "membar|fence ~gl" ORDER, "", "nf_ptx_fence(t, $H)"},
    {NF_ACTS, "fence proxy|mbarrier_init ~alias|async ~global|" SHARED ORDER, "", ""},
    {NF_ACTS, "fence proxy tensormap::generic" ORDER, "", ""},
    {NF_ACTS, "fence proxy tensormap::generic" ORDER, "an", ""},
    {NF_ACTS, "setmaxnreg inc|dec u32" ALIGNED, "n", ""},
    {NF_ACTS, "nanosleep u32", "t", "nf_ptx_check_spin(t, 0, 0)"},
    {NF_ACTS, "griddepcontrol wait", "", "nf_ptx_depend(t, 1)"},
    {NF_ACTS, "griddepcontrol launch_dependents", "", "nf_ptx_depend(t, 0)"},
    {NF_ACTS, "prefetch|prefetchu ~global|local L1|L2|L2::evict_last|L2::evict_normal", "a", ""},
    {NF_ACTS, "prefetch tensormap ~const|param", "a", ""},
    {NF_ACTS, "createpolicy fractional b64 ~L2::evict_unchanged" HINTS, "t=", "0"},
    {NF_ACTS, "createpolicy fractional b64 ~L2::evict_unchanged" HINTS, "t=n", "0"},

    // Atomics. The first two rows are no PTX: they are for the parts of one on a vector.
    {NF_ACTS, "aligned", "an", "$1 % $2 ? nf_ptx_fault(\"misaligned address\", $P) : (void)0"},
    {NF_ACTS, "atom min|max noftz f16|bf16|f16x2|bf16x2" ATOM_SPACE, "t=at",
     ATOMIC("nf_ptx_float(NF_FLOAT_@1, NF_@3, 0, old, $2, 0)")},
    {NF_COMBINES, "atom add" LONG ATOM_SPACE, "t=at", ATOMIC("old + $2")},
    {NF_COMBINES, "atom add noftz? f16|bf16|f32|f64" ATOM_SPACE, "t=at", ATOMIC_SUM},
    // With .shared, nvcc 13.0 makes code that adds the lower halves alone.
    {NF_COMBINES, "atom add noftz" HALVES " global?" ORDER " ~L2::cache_hint", "t=at", ATOMIC_SUM},
    {NF_COMBINES, "atom and|or|xor" WORDS ATOM_SPACE, "t=at", ATOMIC("NF_@1(old, $2)")},
    {NF_COMBINES, "atom min" LONG ATOM_SPACE, "t=at", ATOMIC("old < $2 ? old : $2")},
    {NF_COMBINES, "atom max" LONG ATOM_SPACE, "t=at", ATOMIC("old > $2 ? old : $2")},
    {NF_COMBINES, "atom inc u32" ATOM_SPACE, "t=at", ATOMIC("old >= $2 ? 0 : old + 1")},
    {NF_COMBINES, "atom dec u32" ATOM_SPACE, "t=at", ATOMIC("old == 0 || old > $2 ? $2 : old - 1")},
    {NF_COMBINES, "atom exch" WORDS ATOM_SPACE, "t=at", ATOMIC("$2")},
    {NF_COMBINES, "atom cas" BITS ATOM_SPACE, "t=att", ATOMIC("old == $2 ? $3 : old")},

    // Asynchronous copies.
    {NF_ACTS, "cp async ca|cg " SHARED " global" HINTS, "agn",
     "nf_ptx_copy_async(t, $1, $2, $3, $3, $P)"},
    {NF_ACTS, "cp async ca|cg " SHARED " global" HINTS, "agnn",
     "nf_ptx_copy_async(t, $1, $2, $3, $4, $P)"},
    {NF_ACTS, "cp async commit_group", "", "t->copies->groups++"},
    {NF_ACTS, "cp async wait_group", "n", "nf_ptx_wait_copies(t, 0, $1)"},
    {NF_ACTS, "cp async wait_all", "", "nf_ptx_wait_copies(t, 0, -1)"},
    {NF_ACTS, "cp async mbarrier arrive" MBARRIER, "a", "nf_ptx_wait_copies(t, 0, -1)"},
    {NF_ACTS, "cp async mbarrier arrive noinc" MBARRIER, "a",
     "nf_ptx_wait_copies(t, 0, -1), " ARRIVE("0", "1", "0")},
    {NF_ACTS, "cp async bulk " SHARED " global mbarrier::complete_tx::bytes ~L2::cache_hint",
     "agna", "nf_ptx_copy_bulk(t, $1, $2, $3, $4, $P)"},
    {NF_ACTS, "cp async bulk global shared::cta bulk_group ~L2::cache_hint", "agn",
     "nf_ptx_copy_bulk(t, $1, $2, $3, 0, $P)"},
    {NF_ACTS, "cp" TENSOR SHARED " global mbarrier::complete_tx::bytes", "axa",
     "nf_ptx_copy_box(t, $1, $2, $3, $P)"},
    {NF_ACTS, "cp" TENSOR "shared::cta global bulk_group", "xa",
     "nf_ptx_copy_box(t, $2, $1, 0, $P)"},
    {NF_ACTS, "cp" TENSOR "prefetch L2 global", "x", ""},
    {NF_ACTS, "cp async bulk prefetch L2 global ~L2::cache_hint", "an", ""},
    {NF_ACTS, "cp async bulk commit_group", "", "t->copies[NF_BULK_COPIES].groups++"},
    {NF_ACTS, "cp async bulk wait_group ~read", "n", "nf_ptx_wait_copies(t, 1, $1)"},
    {NF_ACTS, "mbarrier init" MBARRIER, "an", "nf_ptx_mbarrier_init(t, $1, $2, $P)"},
    {NF_ACTS, "mbarrier inval" MBARRIER, "a", ""},
    {NF_ACTS, "mbarrier arrive" MBARRIER, "q=a", ARRIVE("0", "1", "0")},
    {NF_ACTS, "mbarrier arrive ~noComplete" MBARRIER, "q=an", ARRIVE("0", "$2", "0")},
    {NF_ACTS, "mbarrier arrive expect_tx" MBARRIER, "q=an", ARRIVE("$2", "1", "0")},
    {NF_ACTS, "mbarrier arrive_drop" MBARRIER, "q=a", ARRIVE("0", "1", "1")},
    {NF_ACTS, "mbarrier arrive_drop ~noComplete" MBARRIER, "q=an", ARRIVE("0", "$2", "1")},
    {NF_ACTS, "mbarrier expect_tx" MBARRIER, "an", ARRIVE("$2", "0", "0")},
    {NF_ACTS, "mbarrier test_wait|try_wait ~parity" MBARRIER, "p=aq",
     "nf_ptx_mbarrier_test(t, $1, $2, $P)"},
    {NF_ACTS, "mbarrier try_wait ~parity" MBARRIER, "p=aqn", "nf_ptx_mbarrier_test(t, $1, $2, $P)"},
    REPLACE("global_address", "aq", "address = $2"),
    REPLACE("rank", "an", "last_dim = $2"),
    REPLACE("elemtype", "an", "type = $2"),
    REPLACE("interleave_layout", "an", "interleave = $2"),
    REPLACE("swizzle_mode", "an", "swizzle = $2"),
    REPLACE("fill_mode", "an", "fills_with_nan = $2"),
    REPLACE("box_dim", "ann", "box[$2 % 5] = $3"),
    REPLACE("global_dim", "ann", "dims[$2 % 5] = $3"),
    REPLACE("element_stride", "ann", "steps[$2 % 5] = $3"),
    REPLACE("global_stride", "anq", "strides[$2 % 4] = $3"),
    {NF_ACTS, "tensormap cp_fenceproxy global shared::cta tensormap::generic" ALIGNED ORDER, "agn",
     "nf_ptx_copy_tensor_map(t, $1, $2, $P)"},

    // Matrices.
    {NF_ACTS, "ldmatrix trans? m8n8 x1|x2|x4 b16 " SHARED "?" ALIGNED, "l=a",
     "nf_ptx_move_matrix(t, $0, (nf_registers){0}, $1, #1, $P)"},
    {NF_ACTS, "stmatrix trans? m8n8 x1|x2|x4 b16 " SHARED "?" ALIGNED, "al",
     "nf_ptx_move_matrix(t, (nf_registers){0}, $2, $1, #1, $P)"},
    {NF_ACTS, "movmatrix trans m8n8 b16" ALIGNED, "l=l", "nf_ptx_move_matrix(t, $0, $1, 0, 1, $P)"},
    {NF_ACTS, "mma satfinite?" SUM FACTOR FACTOR SUM " m16n8k*|m8n8k16|m8n8k32 row col ~rn" ALIGNED,
     "l=lll", "nf_ptx_mma(t, " PRODUCT("@3", "@4", "@2", "#1") ", $0, $1, $2, $3, $P)"},
    {NF_ACTS, "mma f64 f64 f64 f64 m8n8k4 row col ~rn" ALIGNED, "l=lll",
     "nf_ptx_mma(t, " PRODUCT("f64", "f64", "f64", "0") ", $0, $1, $2, $3, $P)"},
    {NF_ACTS, "wmma load" FRAGMENT(" a|b|c"), "l=a", ACCESS("$0", "$1", "0")},
    {NF_ACTS, "wmma load" FRAGMENT(" a|b|c"), "l=an", ACCESS("$0", "$1", "$2")},
    {NF_ACTS, "wmma store" FRAGMENT(" d"), "al", ACCESS("$2", "$1", "0")},
    {NF_ACTS, "wmma store" FRAGMENT(" d"), "aln", ACCESS("$2", "$1", "$3")},
    WMMA(" f16 f16", "f16", "f16", "f16"),
    WMMA(" f32 f32", "f16", "f16", "f32"),
    WMMA(SUM " bf16|tf32|f64|s8|u8 bf16|tf32|f64|s8|u8" SUM, "@3", "@4", "@2"),
    WGMMA("L=lqp", "0", "0"),
    WGMMA("L=lqpss", "$4 != $5", "0"),
    WGMMA("L=lqpsss", "$4 != $5", "2 * $6"),
    WGMMA("L=lqpssss", "$4 != $5", "$6 + 2 * $7"),
    {NF_ACTS, "wgmma fence" ALIGNED, "", ""},
    {NF_ACTS, "wgmma commit_group" ALIGNED, "", "t->copies[NF_PRODUCTS].groups++"},
    {NF_ACTS, "wgmma wait_group" ALIGNED, "n", "nf_ptx_wait_products(t, $1)"},
    {0},
};
