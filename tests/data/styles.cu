// Right kernels for the ops that do arithmetic, in styles that round differently. `serial` and
// `tree` are the built-in kernels, with a thread or a warp to each row. The others take one pass.
#include "../../kernels/builtin/families.cuh"

namespace {

using builtin::Team;

struct Moments {
  float count, mean, squares;

  // Welford's update, in Chan's form for two parts.
  __device__ Moments with(Moments other) const {
    if (count == 0 || other.count == 0)
      return count == 0 ? other : *this;
    const float total = count + other.count, step = other.mean - mean, share = other.count / total;
    return {total, mean + step * share, squares + other.squares + step * step * count * share};
  }
};

template <typename T>
__device__ Moments moments_of(Team team, const T *x, int64_t n) {
  Moments m = {};
  for (int64_t i = team.lane(); i < n; i += team.size)
    m = m.with({1, float(x[i]), float(x[i]) - float(x[i])});
  for (int step = team.size / 2; step > 0; step /= 2) {
    const Moments other = {__shfl_xor_sync(~0U, m.count, step), __shfl_xor_sync(~0U, m.mean, step),
                           __shfl_xor_sync(~0U, m.squares, step)};
    m = team.lane() & step ? other.with(m) : m.with(other);
  }
  return m;
}

template <typename T>
__global__ void welford(Team team, const T *x, const T *weight, const T *bias, float eps,
                        int64_t rows, int64_t n, T *value) {
  for (int64_t row = team.number(); row < rows; row += team.count()) {
    const Moments m = moments_of(team, x + row * n, n);
    const float scale = 1 / sqrtf(m.squares / m.count + eps);
    if (!weight && team.lane() == 0)
      value[row] = T(m.squares / m.count);
    for (int64_t i = team.lane(); weight && i < n; i += team.size)
      value[row * n + i] =
          T(float(weight[i]) * (scale * (float(x[row * n + i]) - m.mean)) + float(bias[i]));
  }
}

// As in Llama, the normalized row is rounded before the weight is applied.
template <typename T>
__global__ void rounds_twice(Team team, const T *x, const T *weight, float eps, int64_t rows,
                             int64_t n, T *value) {
  for (int64_t row = team.number(); row < rows; row += team.count()) {
    const T *own = x + row * n;
    const float squares = team.sum(n, [&](int64_t i) { return float(own[i]) * float(own[i]); });
    const float scale = rsqrtf(squares * (1 / float(n)) + eps);
    for (int64_t i = team.lane(); i < n; i += team.size)
      value[row * n + i] = T(float(T(float(own[i]) * scale)) * float(weight[i]));
  }
}

__device__ float rescale(float from, float to) {
  return from == -INFINITY ? 0 : exp2f((from - to) * 1.442695F);
}

template <typename T>
__global__ void online_loss(Team team, const T *x, const int64_t *labels, int64_t rows, int64_t n,
                            T *value) {
  for (int64_t row = team.number(); row < rows; row += team.count()) {
    float top = -INFINITY, sum = 0;
    for (int64_t i = 0; i < n; i++) {
      const float score = x[row * n + i], raised = fmaxf(top, score);
      sum = sum * rescale(top, raised) + rescale(score, raised);
      top = raised;
    }
    value[row] = T(labels[row] < 0 ? 0 : (top + logf(sum)) - float(x[row * n + labels[row]]));
  }
}

// As in FlashAttention, the query is scaled first, and the shares are rounded to the element type.
template <typename T>
__global__ void online_attention(Team team, const T *q, const T *k, const T *v,
                                 const int64_t *lengths, bool causal, int64_t heads, int64_t rows,
                                 int64_t n, int64_t d, T *value) {
  for (int64_t output = team.number(); output < heads * rows * d; output += team.count()) {
    const int64_t query = output / d, head = query / rows;
    const int64_t seen = causal ? min(query % rows + 1, lengths[head]) : lengths[head];
    float top = -INFINITY, sum = 0, total = 0;
    for (int64_t j = head * n; j < head * n + seen; j++) {
      float score = 0;
      for (int64_t i = 0; i < d; i++)
        score += float(q[query * d + i]) * rsqrtf(float(d)) * float(k[j * d + i]);
      const float raised = fmaxf(top, score), old = rescale(top, raised),
                  term = rescale(score, raised);
      sum = sum * old + term;
      total = total * old + float(T(term)) * float(v[j * d + output % d]);
      top = raised;
    }
    value[output] = T(total * (1 / sum));
  }
}

template <typename T>
__global__ void gathers(Team team, const T *x, const int64_t *ids, int64_t n, int64_t segments,
                        T *value) {
  for (int64_t segment = team.number(); segment < segments; segment += team.count()) {
    const float sum = team.sum(n, [&](int64_t i) { return ids[i] == segment ? float(x[i]) : 0; });
    if (team.lane() == 0)
      value[segment] = T(float(value[segment]) + sum);
  }
}

struct Online {
  template <typename T>
  static void run(families::Names<T> c) {
    using builtin::launch_teams;
    const int64_t rows = c.size("rows"), n = c.size("n"), heads = c.size("heads"), d = c.size("d");
    const T *weight = c.template input<T>("weight");
    const float eps = c.template scalar<float>("eps");
    if (c.is("cross-entropy"))
      launch_teams(online_loss<T>, 1, rows, c.stream, c.x, c.template input<int64_t>("labels"),
                   rows, n, c.value);
    else if (c.is("attention"))
      launch_teams(online_attention<T>, 1, heads * rows * d, c.stream, c.template input<T>("q"),
                   c.template input<T>("k"), c.template input<T>("v"),
                   c.template input<int64_t>("lengths"), c.size("causal") != 0, heads, rows, n, d,
                   c.value);
    else if (c.is("scattersum"))
      launch_teams(gathers<T>, builtin::team_for(n), c.size("segments"), c.stream, c.x,
                   c.template input<int64_t>("ids"), n, c.size("segments"), c.value);
    else if (c.is("rmsnorm"))
      launch_teams(rounds_twice<T>, builtin::team_for(n), rows, c.stream, c.x, weight, eps, rows, n,
                   c.value);
    else
      launch_teams(welford<T>, builtin::team_for(n), rows, c.stream, c.x, weight,
                   c.template input<T>("bias"), eps, rows, n, c.value);
  }
};

template <int Size>
struct BuiltIn {
  template <typename T>
  static void run(families::Names<T> c) {
    if (c.is("rmsnorm") || c.is("layernorm") || c.is("cross-entropy") || c.is("attention") ||
        c.is("route"))
      families::Layers<Size>::run(c);
    else
      families::Sums<Size>::run(c);
  }
};

template <typename Style>
nf_target style(const char *name, const char *ops) {
  return families::target<Style, float, __half, __nv_bfloat16>(name, ops, nullptr, nullptr);
}

const char all[] = "sum,mean,prod,var,norm,cumsum,segsum,scattersum,rmsnorm,layernorm,"
                   "cross-entropy,attention,route";
const nf_target targets[] = {
    style<BuiltIn<1>>("serial", all), style<BuiltIn<32>>("tree", all),
    style<Online>("online", "var,scattersum,rmsnorm,layernorm,cross-entropy,attention")};

} // namespace

NF_PLUGIN(targets)
