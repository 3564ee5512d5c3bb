// The ops that do arithmetic. Each is a signature and a reference; the last three take the user's.
#include "reference/arithmetic/references.h"

#define OP(name, text, ...)                                                                        \
  { name, true, NF_VALUE_OUTPUT, .signature = text, __VA_ARGS__ }
#define REDUCTION(name, ...) OP(name, "x: T[rows, n] -> value: V[rows]", __VA_ARGS__, .like = "max")

static nf_op_row ops[] = {
    REDUCTION("sum", nf_sum, .only_adds = true),
    REDUCTION("mean", nf_mean, .only_adds = true),
    REDUCTION("prod", nf_product),
    REDUCTION("var", nf_variance),
    REDUCTION("norm", nf_norm),
    OP("cumsum", "x: T[rows, n] -> value: V[rows, n]", nf_running_sum, .like = "cummax",
       .only_adds = true),
    OP("segsum", "x: T[n], offsets: I[segments + 1] offsets to n -> value: V[segments]",
       nf_segment_sum, .like = "segmax", .only_adds = true),
    OP("scattersum", "x: T[n], ids: I[n] in 0..segments - 1, value: T[segments] -> value",
       nf_scatter_sum, .like = "scattermax", .only_adds = true),
    OP("rmsnorm", "x: T[rows, n], weight: T[n], eps: f32 = 1e-5 -> value: V[rows, n]", nf_rms_norm),
    OP("layernorm", "x: T[rows, n], weight: T[n], bias: T[n], eps: f32 = 1e-5 -> value: V[rows, n]",
       nf_layer_norm),
    OP("cross-entropy", "x: T[rows, n], labels: I[rows] in 0..n - 1 | -100 -> value: V[rows]",
       nf_cross_entropy),
    OP("attention",
       "q: T[heads, rows, d], k: T[heads, n, d], v: T[heads, n, d], lengths: I[heads] in 1..n, "
       "causal: bool -> value: V[heads, rows, d]",
       nf_attention),
    OP("route", "x: T[rows, n], k: i64 in 1..n -> value: V[rows, k], index: I[rows, k]", nf_route,
       nf_check_route),
    OP("map", "x: T[rows, n] -> value: V[rows, n]", .like = "cummax"),
    OP("fold", "x: T[rows, n] -> value: V[rows]", .like = "max"),
    OP("kernel", NULL, NULL),
    {0}};

nf_rule nf_arithmetic_rules[] = {[NF_CORRECTION] = {"correction", {"none", "bessel"}},
                                 [NF_SCORES] = {"scores", {"softmax", "sigmoid"}},
                                 [NF_RENORMALIZE] = {"renormalize", {"false", "true"}},
                                 {0}};

const nf_family nf_arithmetic_family = {"arithmetic", NF_NAMED_SIZES, .is_arithmetic = true,
                                        .ops = ops, .rules = nf_arithmetic_rules};
