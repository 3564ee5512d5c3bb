// The faulty kernels, but for those of historic.cu, as targets: `faults/NAME`, and with FIXED,
// `fixed/NAME`.
#include "atomics.cuh"
#include "families.cuh"
#include "identities.cuh"
#include "layouts.cuh"
#include "nans.cuh"
#include "sizes.cuh"
#include "ties.cuh"

#include <nanfuzz/target.h>

namespace {

template <typename Fault, typename T = typename Fault::Element>
nf_status call_skeleton(const nf_call *call) {
  const DLTensor *x = call->input;
  skeleton::reduce<Fault>(static_cast<const T *>(x->data), x->ndim, x->shape, x->strides,
                          call->axes, call->rows, call->length, static_cast<T *>(call->value->data),
                          static_cast<int64_t *>(call->index->data));
  return launch_status(call);
}

template <typename T>
constexpr uint32_t dtype_of = sizeof(T) == 8   ? NF_DTYPE_F64
                              : sizeof(T) == 4 ? NF_DTYPE_F32
                              : sizeof(T) == 2 ? NF_DTYPE_BF16
                                               : NF_DTYPE_F8E4M3;

// A step of the skeleton, in `file`.cuh.
#define STEP(file, Fault)                                                                          \
  Code {                                                                                           \
    call_skeleton<skeleton::Fault>, dtype_of<skeleton::Fault::Element>, HEAD(file),                \
        "skeleton::reduce<skeleton::" #Fault                                                       \
        ">(x, rank, shape, strides, axes, rows, n, value, index);"                                 \
  }

const char empty_gives_nan[] = R"({"format": 1, "name": "empty-gives-nan", "base": "numpy",
  "empty": {"value": "nan"}})";

const nf_target targets[] = {
    fault(STEP(nans, LastVectorFlag), "last-vector-flag",
          "the NaN flag is read before the last vector", NF_OP_MAXLOC),
    fault(STEP(nans, LaterNan), "later-nan", "among blocks, the later NaN wins", NF_OP_MAXLOC),
    fault(STEP(nans, BareCompare), "bare-compare", "argmax compares with no NaN test",
          NF_OP_ARGMAX),
    fault(STEP(nans, FmaxSkips), "fmax-skips", "fmaxf, where NaN is to propagate", NF_OP_MAX),
    fault(STEP(nans, PositionDecides), "position-decides",
          "the right operand wins an unordered pair", NF_OP_ARGMAX),
    fault(STEP(nans, BitOrder), "bit-order", "raw bits decide, so signs of NaN and zero count",
          NF_OP_ARGMAX),
    fault(STEP(nans, HighBitsOnly), "high-bits-only", "a NaN with a low payload is taken for inf",
          NF_OP_MAXLOC),
    fault(STEP(nans, NanInTail), "nan-in-tail", "the n % 4 tail of long rows loses NaN",
          NF_OP_MAXLOC),
    fault(STEP(ties, NoTieBreak), "no-tie-break", "the tree decides a tie", NF_OP_MAXLOC),
    fault(STEP(ties, ArrivalOrder), "arrival-order", "the block that ends first wins a tie",
          NF_OP_MAXLOC),
    fault(STEP(ties, ZerosTie), "zeros-tie", "-0 is not below +0", NF_OP_MAX, 0, "ieee-maximum"),
    fault(STEP(ties, DoubleAsFloat), "double-as-float", "blocks are compared in single precision",
          NF_OP_MAX),
    fault(STEP(ties, FlushesSubnormals), "flushes-subnormals", "subnormals are read as zero",
          NF_OP_MAXLOC),
    fault(STEP(identities, FltMinStart), "flt-min-start",
          "it starts from the least positive number", NF_OP_MAXLOC),
    fault(STEP(identities, FiniteSeed), "finite-seed", "the result for empty input beats -inf",
          NF_OP_MAXLOC),
    fault(STEP(identities, SentinelIndex), "sentinel-index",
          "-inf never replaces the starting index", NF_OP_ARGMAX),
    fault(STEP(identities, IdleLanesZero), "idle-lanes-zero", "idle lanes hold zero", NF_OP_MAX),
    fault(STEP(identities, PaddedPieces), "padded-pieces",
          "a row of NaN picks the padding of the second stage", NF_OP_ARGMAX, 0, "numpy-nan"),
    fault(STEP(identities, EmptyUnwritten), "empty-unwritten",
          "nothing is written for an empty slice", NF_OP_MAX, NF_TAKES_EMPTY, empty_gives_nan),
    fault(STEP(atomics, AtomicDropsNan), "atomic-drops-nan",
          "the test before the atomic is false for NaN", NF_OP_MAX),
    fault(STEP(atomics, CasSpinsOnNan), "cas-spins-on-nan",
          "the retry loop compares floats, so NaN never ends it", NF_OP_MAX),
    fault(STEP(atomics, AtomicNegativeZero), "atomic-negative-zero",
          "-0 goes to the integer maximum, and loses", NF_OP_MAX),
    fault(STEP(atomics, UnsignedAtomic), "unsigned-atomic",
          "an unsigned atomic ranks negative numbers highest", NF_OP_MAX),
    fault(STEP(atomics, StaleScratch), "stale-scratch", "scratch memory is not cleared", NF_OP_MAX),
    fault(STEP(atomics, MissingBarrier), "missing-barrier", "shared memory is read with no barrier",
          NF_OP_MAXLOC),
    fault(STEP(layouts, MemoryOrderIndex), "memory-order-index",
          "the flat index follows memory order", NF_OP_ARGMAX,
          NF_TAKES_AXIS_SETS | NF_TAKES_STRIDES),
    fault(STEP(layouts, UnsignedOffset), "unsigned-offset", "a negative row offset wraps around",
          NF_OP_MAX, NF_TAKES_ANY_AXIS | NF_TAKES_REVERSED),
    fault(STEP(layouts, StridedZero), "strided-zero", "the strided path misses a zero",
          NF_OP_ARGMAX, NF_TAKES_STRIDES),
    fault(STEP(layouts, AssumesContiguous), "assumes-contiguous",
          "the stride of the reduced axis is ignored", NF_OP_MAXLOC, NF_TAKES_STRIDES),
    fault(STEP(layouts, SkipsUnalignedHead), "skips-unaligned-head",
          "elements before the first aligned vector are lost", NF_OP_MAXLOC, NF_TAKES_UNALIGNED),
    fault(STEP(layouts, ReadsPastTheEnd), "reads-past-the-end", "the last vector is read whole",
          NF_OP_MAXLOC),
    fault(STEP(sizes, SplitForgetsBase), "split-forgets-base",
          "after a split, the index counts from the part's start", NF_OP_ARGMAX),
    fault(STEP(sizes, Int32Index), "int32-index", "a signed 32-bit index; needs --max-bytes 3G",
          NF_OP_ARGMAX),
    fault(STEP(sizes, ShortIndex), "short-index", "a 16-bit index", NF_OP_MAXLOC),
    fault(STEP(sizes, FloatIndex), "float-index", "an index held in a float", NF_OP_MAXLOC),
    fault(STEP(sizes, GridLimit), "grid-limit", "rows past 65,535 are not launched", NF_OP_MAX),
    fault(STEP(sizes, WholeTiles), "whole-tiles", "a multiple of 352 loses its last element",
          NF_OP_MAXLOC),
    fault(STEP(sizes, LargeTotal), "large-total",
          "past 3 million elements, an odd row loses its last", NF_OP_MAXLOC),
    SCAN(DropsNan, "drops-nan", "a NaN is not carried forward"),
    SCAN(CarriesOneTile, "carries-one-tile", "the carry is that of the last tile alone"),
    SCAN(SeesOneWarp, "sees-one-warp", "a warp takes in only the one before it"),
    SCAN(LaterTie, "later-tie", "a tile wins a tie with the carry"),
    SCAN(FiniteCarry, "finite-carry", "the first carry beats -inf"),
    SEGMENT(SkipsEmpty, "skips-empty", "nothing is written for an empty segment"),
    SEGMENT(AbsoluteIndex, "absolute-index", "the index counts from the start of x"),
    SEGMENT(EmptyTakesNext, "empty-takes-next",
            "it starts from an element that an empty segment lacks"),
    SEGMENT(ShortSize, "short-size", "a size is packed into 12 bits"),
    SEGMENT(SkipsHead, "skips-head", "a long segment starts at its first aligned vector"),
    SEGMENT(LongDropsNan, "long-drops-nan", "only a lane's first element is tested for NaN"),
    SCATTER(DropsNan, "drops-nan", "the test before the atomic is false for NaN"),
    SCATTER(ShortIds, "short-ids", "ids of 16 bits"),
    SCATTER(ClearsOutputs, "clears-outputs", "what the outputs held is lost"),
    SCATTER(SignedBits, "signed-bits", "an integer atomic orders negative floats backwards"),
    SCATTER(MergesAcrossGap, "merges-across-gap", "ids are taken to be sorted within a warp"),
    POOL(FiniteFloor, "finite-floor", "-inf never replaces the starting value and index"),
    POOL(ZeroPadding, "zero-padding", "the padding takes part, as zero"),
    POOL(ClipsFirst, "clips-first", "a window's end is counted from its clipped start"),
    POOL(SquareIndex, "square-index", "the index takes the height for the width"),
    POOL(DropsNan, "drops-nan", "only a window's first element can be a NaN"),
    FAULTY(float, pools, "pool-uniform-windows", "adaptive-maxpool",
           "windows of one size, where the sizes do not divide",
           pools::run(pools::UniformWindows, x, rows, {height, out_height}, {width, out_width},
                      value, index)),
    ELEMENTS(Fmax, "relu-fmax", "relu", "fmaxf turns a NaN into 0", nullptr, n, 0, INFINITY),
    ELEMENTS(ByArithmetic, "relu-by-arithmetic", "relu", "half of x + |x|, which overflows",
             nullptr, n, 0, INFINITY),
    ELEMENTS(SecondNan, "maximum-second-nan", "maximum", "a NaN in y is lost", y, n, 0, INFINITY),
    ELEMENTS(TailIsCopied, "maximum-tail", "maximum", "the n % 4 tail of a long input ignores y", y,
             n, 0, INFINITY),
    ELEMENTS(FminAbove, "clamp-fmin", "clamp", "fminf turns a NaN into the upper bound", nullptr, n,
             lo, hi),
    ORDER(StartsAtZero, "starts-at-zero", "topk", k,
          "each round starts from index 0, which a NaN keeps"),
    ORDER(MasksWithInf, "masks-with-inf", "topk", k, "what was taken ties with a real -inf"),
    ORDER(LaneHoldsFour, "lane-holds-four", "topk", k, "a lane gives at most four of the winners"),
    ORDER(KeysByBits, "keys-by-bits", "sort", 0, "a negative NaN comes first"),
    ORDER(PadsWithMax, "pads-with-max", "sort", 0, "the padding comes before +inf and NaN"),
    ORDER(LongIgnoresNan, "long-ignores-nan", "sort", 0,
          "the algorithm for long rows has no NaN test"),
    SOFTMAX(MaskedPrefix, "masked-prefix", "softmax", false, "-inf is subtracted from -inf"),
    SOFTMAX(NoShift, "no-shift", "softmax", false, "the max is not subtracted"),
    SOFTMAX(MaxFromZero, "max-from-zero", "softmax", false, "a very negative row underflows"),
    SOFTMAX(LanesNotRescaled, "lanes-not-rescaled", "softmax", false,
            "sums with different maxima are added"),
    SOFTMAX(LogCancels, "cancels", "logsoftmax", true, "the logarithm is lost beside a huge max"),
    INTEGER(int64_t, IdleLanesZero, "idle-lanes-zero", "max",
            "idle lanes of the second stage hold 0"),
    INTEGER(int64_t, AsDouble, "as-double", "max", "neighbours past 2^53 are one number"),
    INTEGER(uint32_t, AsSigned, "as-signed", "max", "unsigned numbers are compared as signed"),
    INTEGER(int32_t, BySubtraction, "by-subtraction", "max",
            "the sign of a difference, which overflows"),
    INTEGER(int32_t, MinByNegation, "min-by-negation", "min", "the lowest number has no negation"),
    MOMENT(Sum, "sum", DropsTail, "drops-tail", "the n % 4 tail of a long row is lost"),
    MOMENT(Sum, "sum", HalfPartials, "half-partials", "the lanes' sums are rounded to f16"),
    MOMENT(Sum, "sum", OverlapsTail, "overlaps-tail", "the last vector adds some elements again"),
    MOMENT(Mean, "mean", PaddedCount, "padded-count", "a long row is divided by its padded length"),
    MOMENT(Mean, "mean", SkipsNonFinite, "skips-non-finite", "NaN and inf count as 0"),
    MOMENT(Mean, "mean", MeanOfMeans, "of-means", "lanes with fewer elements weigh as much"),
    MOMENT(Prod, "prod", IdleLanesZero, "idle-lanes-zero", "idle lanes hold 0"),
    MOMENT(Prod, "prod", StopsAtZero, "stops-at-zero", "a lane stops at 0, before a NaN"),
    MOMENT(Prod, "prod", LosesSign, "loses-sign", "later tiles give their magnitudes"),
    MOMENT(Var, "var", OnePass, "one-pass", "the mean of squares less the squared mean"),
    MOMENT(Var, "var", ClampsNan, "clamps-nan", "a clamp to 0 turns NaN into 0"),
    MOMENT(Var, "var", PaddingDeviates, "padding-deviates",
           "the padding's distance from the mean counts"),
    MOMENT(Norm, "norm", HalfSquares, "half-squares", "a square overflows f16"),
    MOMENT(Norm, "norm", RootTooSoon, "root-too-soon", "in a long row, the lanes' roots are added"),
    MOMENT(Norm, "norm", ScaleOfZero, "scale-of-zero", "a row of zeros is divided by 0"),
    CUMSUM(CarriesOneTile, "carries-one-tile", "the carry is that of the last tile alone"),
    CUMSUM(BySubtraction, "by-subtraction", "the next element is added and taken away again"),
    CUMSUM(MasksByProduct, "masks-by-product", "0 times an infinity is added"),
    SEGSUM(SkipsEmpty, "skips-empty", "nothing is written for an empty segment"),
    SEGSUM(PrefixDifference, "prefix-difference", "a NaN reaches all later segments"),
    SEGSUM(TakesNext, "takes-next", "an empty segment gives the next element"),
    SCATTERSUM(Overwrites, "overwrites", "the first element replaces what its output held"),
    SCATTERSUM(ShortIds, "short-ids", "ids of 8 bits"),
    SCATTERSUM(SkipsSmall, "skips-nan", "the test for a zero is false for NaN too"),
    NORM("rmsnorm", nullptr, EpsOutside, "eps-outside", "eps is added after the root"),
    NORM("rmsnorm", nullptr, ClampsScale, "clamps-scale",
         "a clamp to 0 keeps a NaN from the rest of its row"),
    NORM("rmsnorm", nullptr, WeightWraps, "weight-wraps", "only 1,024 weights are kept"),
    NORM("layernorm", bias, OnePass, "one-pass", "the mean of squares less the squared mean"),
    NORM("layernorm", bias, Unbiased, "unbiased", "a long row's variance is divided by n - 1"),
    NORM("layernorm", bias, NoEps, "no-eps", "a constant row is divided by 0"),
    CROSS_ENTROPY(MaskedTile, "masked-tile", "a first tile of -inf subtracts -inf from -inf"),
    CROSS_ENTROPY(IgnoredByProduct, "ignored-by-product",
                  "an ignored row's loss is multiplied by 0"),
    CROSS_ENTROPY(LogOfShare, "log-of-share", "the label's share underflows before its logarithm"),
    ATTENTION(FiniteStart, "finite-start", "the running max starts from -50,000"),
    ATTENTION(MasksScores, "masks-scores", "values past the length are multiplied by 0"),
    ATTENTION(NotRescaled, "not-rescaled", "the output is not rescaled at the start of a tile"),
    ROUTE(TakenIsZero, "taken-is-zero", "what was taken ties with a share that underflows"),
    ROUTE(NanRepeats, "nan-repeats", "a NaN is still the best after it was taken"),
    ROUTE(SumsOneTile, "sums-one-tile", "the softmax adds up only 128 experts"),
};

} // namespace

NF_PLUGIN(targets)
