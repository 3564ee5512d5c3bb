# Triton compiles and tunes a kernel for each new size, so each has only a short and a long row.
format: 1
dtype: f32
rows: 2
length: [5, 17000]
targets:
  gems/exponentials:
    file: with_gems.py
    function: exponentials
    reference: references.py:exponentials
    signature: >
      x: T[rows, n] -> softplus: T[rows, n], log_sigmoid: T[rows, n], elu: T[rows, n],
      silu: T[rows, n], sigmoid: T[rows, n], tanh: T[rows, n]
    length: 67
  gems/more-exponentials:
    file: with_gems.py
    function: more_exponentials
    reference: references.py:more_exponentials
    signature: >
      x: T[rows, n] -> gelu: T[rows, n], gelu_tanh: T[rows, n], expm1: T[rows, n],
      cosh: T[rows, n], arcsinh: T[rows, n]
    length: 67
  gems/clamps:
    file: with_gems.py
    function: clamps
    reference: references.py:clamps
    signature: >
      x: T[rows, n] -> relu: T[rows, n], relu6: T[rows, n], hardsigmoid: T[rows, n],
      softshrink: T[rows, n], clamp: T[rows, n]
    length: 67
  gems/pairs:
    file: with_gems.py
    function: pairs
    reference: references.py:pairs
    signature: >
      x: T[rows, n], y: T[rows, n] -> logaddexp: T[rows, n], hypot: T[rows, n],
      maximum: T[rows, n], fmin: T[rows, n], copysign: T[rows, n]
    length: 67
  gems/softmaxes:
    file: with_gems.py
    function: softmaxes
    reference: references.py:softmaxes
    signature: >
      x: T[rows, n] -> softmax: T[rows, n], log_softmax: T[rows, n]
  gems/moments:
    file: with_gems.py
    function: moments
    reference: references.py:moments
    signature: >
      x: T[rows, n] -> var: T[rows], std: T[rows], mean: T[rows], norm: T[rows]
  gems/extremes:
    file: with_gems.py
    function: extremes
    reference: references.py:extremes
    signature: >
      x: T[rows, n] -> amax: T[rows], max: T[rows], argmax: i64[rows], cummax: T[rows, n]
  gems/orders:
    file: with_gems.py
    function: orders
    reference: references.py:orders
    signature: >
      x: T[rows, n] -> topk: T[rows, 2], sorted: T[rows, n]
    length: 67
  gems/max-pool:
    file: with_gems.py
    function: max_pool
    reference: references.py:max_pool
    signature: >
      x: T[1, rows, 2, 2 * n] -> y: T[1, rows, 1, n]
    length: 5
  gems/layer-norm:
    file: with_gems.py
    function: layer_norm
    reference: references.py:layer_norm
    signature: >
      x: T[rows, n], w: T[n], b: T[n] -> y: T[rows, n]
  gems/rms-norm:
    file: with_gems.py
    function: rms_norm
    reference: references.py:rms_norm
    signature: >
      x: T[rows, n], w: T[n] -> y: T[rows, n]
    backward: true
  gems/cross-entropy:
    file: with_gems.py
    function: cross_entropy
    reference: references.py:cross_entropy
    signature: >
      x: T[rows, n], labels: i64[rows] in 0..n-1 | -100 -> loss: T[rows]
    backward: true
  gems/inverses:
    file: with_gems.py
    function: inverses
    reference: references.py:inverses
    signature: >
      x: T[rows, n] -> log1p: T[rows, n], sinh: T[rows, n], atanh: T[rows, n], floor: T[rows,
      n], acos: T[rows, n], round: T[rows, n], logit: T[rows, n]
    length: 67
  gems/special-functions:
    file: with_gems.py
    function: special_functions
    reference: references.py:special_functions
    signature: >
      x: T[rows, n] -> i0: T[rows, n], i0e: T[rows, n], i1: T[rows, n], celu: T[rows, n], selu:
      T[rows, n]
    length: 67
  gems/quotients:
    file: with_gems.py
    function: quotients
    reference: references.py:quotients
    signature: >
      x: T[rows, n], y: T[rows, n] -> remainder: T[rows, n], quotient: T[rows, n], power:
      T[rows, n]
    length: 67
  gems/margin-loss:
    file: with_gems.py
    function: margin_loss
    reference: references.py:margin_loss
    signature: >
      x: T[rows, n], y: T[rows, n] in -1..1 -> loss: T[rows, n]
    length: 67
  gems/safe-softmax:
    file: with_gems.py
    function: safe_softmax
    reference: references.py:safe_softmax
    signature: >
      x: T[rows, n] -> y: T[rows, n]
    length: [5, 1100]
  gems/more-moments:
    file: with_gems.py
    function: more_moments
    reference: references.py:more_moments
    signature: >
      x: T[rows, n] -> var: T[rows], norm: T[rows], median: T[rows], cumsum: T[rows, n]
    length: [5, 1100]
  gems/batch-norm:
    file: with_gems.py
    function: batch_norm
    reference: references.py:batch_norm
    signature: >
      x: T[rows, 4, n], w: T[4], b: T[4] -> y: T[rows, 4, n]
    length: [5, 1100]
  gems/group-norm:
    file: with_gems.py
    function: group_norm
    reference: references.py:group_norm
    signature: >
      x: T[rows, 4, n], w: T[4], b: T[4] -> y: T[rows, 4, n]
    length: [5, 1100]
  gems/instance-norm:
    file: with_gems.py
    function: instance_norm
    reference: references.py:instance_norm
    signature: >
      x: T[rows, 4, n], w: T[4], b: T[4] -> y: T[rows, 4, n]
    length: [5, 17000]
    backward: true
  gems/add-layer-norm:
    file: with_gems.py
    function: add_layer_norm
    reference: references.py:add_layer_norm
    signature: >
      x: T[rows, n], r: T[rows, n], w: T[n], b: T[n] -> y: T[rows, n]
    length: [5, 1100]
  gems/attention:
    file: with_gems.py
    function: attention
    reference: references.py:attention
    signature: >
      q: T[1, 1, rows, 16], k: T[1, 1, n, 16], v: T[1, 1, n, 16], mask: T[1, 1, rows, n] in
      -50..50 | -inf -> y: T[1, 1, rows, 16]
    length: 200
    dtype: f16
  liger/add-rms-norm:
    file: with_liger.py
    function: add_rms_norm
    reference: references.py:add_rms_norm
    signature: >
      x: T[rows, n], r: T[rows, n], w: T[n] -> y: T[rows, n], total: T[rows, n]
    backward: true
  liger/group-norm:
    file: with_liger.py
    function: group_norm
    reference: references.py:group_norm
    signature: >
      x: T[rows, 4, n], w: T[4], b: T[4] -> y: T[rows, 4, n]
    backward: true
  liger/poly-norm:
    file: with_liger.py
    function: poly_norm
    reference: references.py:poly_norm
    signature: >
      x: T[rows, n], w: T[3], b: T[] -> y: T[rows, n]
    backward: true
  liger/smoothed-cross-entropy:
    file: with_liger.py
    function: smoothed_cross_entropy
    reference: references.py:smoothed_cross_entropy
    signature: >
      x: T[rows, n], labels: i64[rows] in 0..n-1 | -100 -> loss: T[]
    backward: true
  liger/kl-div:
    file: with_liger.py
    function: kl_div
    reference: references.py:kl_div
    signature: >
      log_q: T[rows, n] log-probabilities, p: T[rows, n] probabilities -> loss: T[]
  liger/jsd:
    file: with_liger.py
    function: jsd
    reference: references.py:jsd
    signature: >
      log_q: T[rows, n] log-probabilities, log_p: T[rows, n] log-probabilities -> loss: T[]
  liger/tvd:
    file: with_liger.py
    function: tvd
    reference: references.py:tvd
    signature: >
      p: T[rows, n] probabilities, q: T[rows, n] probabilities -> loss: T[]
    backward: true
  liger/sparsemax:
    file: with_liger.py
    function: sparsemax
    reference: references.py:sparsemax
    signature: >
      x: T[rows, n] -> y: T[rows, n]
  liger/gates:
    file: with_liger.py
    function: gates
    reference: references.py:gates
    signature: >
      a: T[rows, n], b: T[rows, n] -> geglu: T[rows, n], relu_squared: T[rows, n]
    backward: true
    length: 67
  liger/label-log-probability:
    file: with_liger.py
    function: label_log_probability
    reference: references.py:label_log_probability
    signature: >
      x: T[rows, n], labels: i64[rows] in 0..n-1 -> y: f32[rows]
  fla/layer-norm:
    file: with_fla.py
    function: layer_norm
    reference: references.py:layer_norm
    signature: >
      x: T[rows, n], w: T[n], b: T[n] -> y: T[rows, n]
    backward: true
    length: [5, 1100]
  fla/l2-norm:
    file: with_fla.py
    function: l2_norm
    reference: references.py:l2_norm
    signature: >
      x: T[rows, n] -> y: T[rows, n]
    backward: true
    length: [5, 1100]
  fla/cross-entropy:
    file: with_fla.py
    function: cross_entropy
    reference: references.py:cross_entropy
    signature: >
      x: T[rows, n], labels: i64[rows] in 0..n-1 | -100 -> loss: f32[rows]
    backward: true
    length: [5, 70000]
  fla/gated-activations:
    file: with_fla.py
    function: gated_activations
    reference: references.py:gated_activations
    signature: >
      a: T[rows, n], b: T[rows, n] -> log_sigmoid: T[rows, n], sigmoid: T[rows, n],
      swish: T[rows, n], swiglu: T[rows, n]
    backward: true
    length: 67
  fla/log-sum-exp:
    file: with_fla.py
    function: log_sum_exp
    reference: references.py:log_sum_exp
    signature: >
      x: T[rows, n] -> y: f32[rows]
    length: [5, 70000]
  fla/linear-kl-div:
    file: with_fla.py
    function: linear_kl_div
    reference: references.py:linear_kl_div
    signature: >
      x: T[rows, 4], teacher_x: T[rows, 4], w: T[n, 4], teacher_w: T[n, 4] -> loss: T[]
    length: [5, 70000]
  sglang/merge-states:
    file: with_sglang.py
    function: merge_states
    reference: references.py:merge_states
    signature: >
      a: T[rows, 2, n], a_lse: f32[rows, 2] in -1e4..1e4 | -inf, b: T[rows, 2, n], b_lse:
      f32[rows, 2] in -1e4..1e4 | -inf -> y: T[rows, 2, n], lse: f32[rows, 2]
    length: 24
  sglang/gdn-gates:
    file: with_sglang.py
    function: gdn_gates
    reference: references.py:gdn_gates
    signature: >
      a_log: f32[n] in -4..4, a: T[rows, n], b: T[rows, n], bias: f32[n] -> g: f32[rows, n],
      beta: f32[rows, n]
    length: 12
  sglang/temperature-softmax:
    file: with_sglang.py
    function: temperature_softmax
    reference: references.py:temperature_softmax
    signature: >
      x: T[rows, n], temperature: T[rows, 1] in 0.125..2 -> y: T[rows, n]
    length: 9000
  sglang/entropy:
    file: with_sglang.py
    function: entropy
    reference: references.py:entropy
    signature: >
      x: T[rows, n] -> p: T[rows, n], entropy: T[rows]
    length: [5, 9000]
  sglang/top-two:
    file: with_sglang.py
    function: top_two
    reference: references.py:top_two
    signature: >
      x: T[rows, n] -> y: T[rows, 2]
    length: [5, 200]
  sglang/draft-token:
    file: with_sglang.py
    function: draft_token
    reference: references.py:draft_token
    signature: >
      x: T[rows, n] in -100..100 | -inf -> token: i64[rows]
  sglang/route:
    file: with_sglang.py
    function: route
    reference: references.py:route
    signature: >
      x: T[rows, n], w: T[8, n], bias: f32[8] in -8..8 | -inf -> weights: f32[rows, 2]
    length: 24
  sglang/quantize:
    file: with_sglang.py
    function: quantize
    reference: references.py:quantize
    signature: >
      x: T[rows, n] -> codes: i8[rows, n], scale: f32[rows]
    length: [5, 1100]
  flashinfer/softmax:
    file: with_flashinfer.cu
    call: >
      flashinfer::sampling::OnlineSoftmax<T>(in(x), y, rows, n, nullptr, 1, scratch, 1 << 16,
      false, stream);
    reference: references.py:softmax
    signature: >
      x: T[rows, n] -> y: T[rows, n]
    length: [5, 9000, 40000]
  flashinfer/rms-norm:
    file: with_flashinfer.cu
    call: >
      flashinfer::norm::RMSNorm(in(x), in(w), y, rows, n, n, n, 1e-5, false, stream);
    reference: references.py:rms_norm
    signature: >
      x: T[rows, n], w: T[n] -> y: T[rows, n]
  flashinfer/layer-norm:
    file: with_flashinfer.cu
    call: >
      flashinfer::norm::LayerNorm(in(x), in(w), in(b), y, rows, n, 1e-5, stream);
    reference: references.py:layer_norm
    signature: >
      x: T[rows, n], w: T[n], b: T[n] -> y: T[rows, n]
    length: [5, 1100]
  flashinfer/merge-states:
    file: with_flashinfer.cu
    call: >
      flashinfer::MergeStates(in(v), in(s), y, lse, n, rows, 2, 64, stream);
    reference: references.py:merge_many_states
    signature: >
      v: T[rows, n, 2, 64], s: f32[rows, n, 2] in -1e6..1e6 | -inf -> y: T[rows, 2, 64], lse:
      f32[rows, 2]
    length: [1, 2, 9]
    dtype: f16
