# Each target models one public bug report.
format: 1
file: kernels.cu
max-bytes: 1M
targets:
  radix-top-k:
    signature: "x: f32[n] finite, k: i32 in 1..n -> index: i32[k]"
    call: radix_top_k<<<1, 1>>>(fixed, x, n, k, index)
    check: references.py:is_top_k
  grouped-sum:
    signature: "x: f32[n], offsets: i32[groups + 1] offsets to n -> sums: f32[groups]"
    call: grouped_sum<<<groups, 32>>>(fixed, x, offsets, sums)
    reference: references.py:grouped_sum
  layer-norm:
    signature: "x: f32[rows, n], gain: f32[n], bias: f32[n], eps: f32 = 1e-5 -> y: f32[rows, n]"
    call: layer_norm<<<rows, 32>>>(fixed, x, gain, bias, eps, n, y)
    reference: references.py:layer_norm
  merge-moments:
    signature: "counts: i32[n] in 1..1000, means: f64[n] finite, m2s: f64[n] in 0..1e300 -> m2: f64"
    call: merge_moments<<<1, 1>>>(fixed, counts, means, m2s, n, m2)
    reference: references.py:merge_moments
  cross-entropy:
    signature: "x: f32[rows, n], labels: i32[rows] in 0..n-1 -> loss: f32[rows]"
    call: cross_entropy<<<rows, 32>>>(fixed, x, labels, n, loss)
    reference: references.py:cross_entropy
  jensen-shannon:
    signature: |
      log_q: f32[rows, n] log-probabilities, log_p: f32[rows, n] log-probabilities, beta: f32 = 0.5
      -> loss: f32[rows]
    call: jensen_shannon<<<rows, 32>>>(fixed, log_q, log_p, beta, n, loss)
    reference: references.py:jensen_shannon
  attention:
    signature: "q: f32[rows, d], k: f32[n, d], v: f32[n, d] -> out: f32[rows, d]"
    param: d=1:16 n=1:256 rows=1:4
    call: attention<<<rows, 4>>>(fixed, q, k, v, n, d, out)
    reference: references.py:attention
  sparse-attention:
    signature: "q: f32[d], k: f32[keys, d], v: f32[keys, d], chosen: i32[n] in 0..keys-1 | -1 -> out: f32[d]"
    param: d=1:16
    call: sparse_attention<<<1, 4>>>(fixed, q, k, v, chosen, n, d, out)
    reference: references.py:sparse_attention
  paged-attention:
    signature: "q: f32[d], k: f32[n, d], v: f32[n, d], length: i32[1] in 1..n -> out: f32[d]"
    param: d=1:16 n=16:4096:16
    call: paged_attention<<<1, 4>>>(fixed, q, k, v, length, d, out)
    reference: references.py:paged_attention
  sampling:
    signature: "probs: f32[n] probabilities | nan, u: f32 in 0..1, k: i32 in 1..n -> token: i32"
    length: "1:256"
    call: sample_top_k<<<1, 1>>>(fixed, probs, u, k, n, token)
    check: references.py:is_among_top_k
  gumbel-max:
    signature: "log_p: f32[n] log-probabilities, random: u32[n] -> token: i32"
    call: gumbel_max<<<1, 1>>>(fixed, log_p, random, n, token)
    check: references.py:is_possible
  sigmoid-gate:
    signature: "logits: f32[rows, n] finite -> weights: f32[rows, n]"
    call: sigmoid_gate<<<rows, 1>>>(fixed, logits, n, weights)
    reference: references.py:sigmoid_gate
  top-k-experts:
    signature: "logits: f32[32], bias: f32[32], k: i32 in 1..8 -> ids: i32[k]"
    call: top_k_experts<<<1, 32>>>(fixed, logits, bias, k, ids)
    check: references.py:are_best_experts
  mxfp8:
    signature: "x: bf16[blocks, 32] finite -> codes: f8e4m3[blocks, 32], exponents: u8[blocks]"
    call: quantize_mxfp8<<<blocks, 32>>>(fixed, x, codes, exponents)
    reference: references.py:quantize_mxfp8
  cumprod-backward:
    signature: "x: f32[n] in -2..2, y: f32[n], dy: f32[n] in -100..100 -> dx: f32[n]"
    length: "1:48"
    call: cumprod_backward<<<1, 1>>>(fixed, x, y, dy, n, dx)
    prepare: references.py:with_cumprod
    reference: references.py:cumprod_backward
