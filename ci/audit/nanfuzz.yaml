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
