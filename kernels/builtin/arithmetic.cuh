// The kernels that do arithmetic, by their op's name. `c` has a call's names.
#pragma once

#include "norms.cuh"
#include "scores.cuh"
#include "sums.cuh"

namespace families {

// With a `Size` of 0, the length of a row decides the size of its team.
template <int Size>
struct Teams {
  template <template <typename> class Names, typename T, typename Kernel, typename... Arguments>
  static void launch(const Names<T> &c, Kernel kernel, int64_t rows, int64_t n,
                     Arguments... arguments) {
    builtin::launch_teams(kernel, Size ? Size : builtin::team_for(n), rows, c.stream, arguments...);
  }
};

template <int Size = 0>
struct Sums : Teams<Size> {
  template <template <typename> class Names, typename T>
  static void run(Names<T> c) {
    using builtin::Moment;
    const int64_t rows = c.rows, n = c.n, segments = c.size("segments");
    if (c.is("prod"))
      Sums::launch(c, builtin::products<T>, rows, n, c.x, rows, n, c.value);
    else if (c.is("cumsum"))
      Sums::launch(c, builtin::running_sums<T>, rows, n, c.x, rows, n, c.value);
    else if (c.is("segsum"))
      Sums::launch(c, builtin::segment_sums<T>, segments, n / segments, c.x,
                   c.template input<int64_t>("offsets"), segments, c.value);
    else if (c.is("scattersum"))
      builtin::scatter_sums(c.x, c.template input<int64_t>("ids"), n, segments, c.value, c.stream);
    else
      Sums::launch(c, builtin::moments<T>, rows, n, c.x, rows, n,
                   c.is("sum")    ? Moment::sum
                   : c.is("mean") ? Moment::mean
                   : c.is("var")  ? Moment::variance
                                  : Moment::norm,
                   c.value);
  }
};

template <int Size = 0>
struct Layers : Teams<Size> {
  template <template <typename> class Names, typename T>
  static void run(Names<T> c) {
    const int64_t rows = c.size("rows"), n = c.size("n"), heads = c.size("heads");
    if (c.is("cross-entropy"))
      Layers::launch(c, builtin::cross_entropy<T>, rows, n, c.x,
                     c.template input<int64_t>("labels"), rows, n, c.value);
    else if (c.is("route"))
      Layers::launch(c, builtin::route<T>, rows, n, c.x, rows, n, c.size("k"), c.value, c.index);
    else if (c.is("attention"))
      Layers::launch(c, builtin::attention<T>, heads * rows, n, c.template input<T>("q"),
                     c.template input<T>("k"), c.template input<T>("v"),
                     c.template input<int64_t>("lengths"), c.size("causal") != 0, heads, rows, n,
                     c.size("d"), c.value);
    else
      Layers::launch(c, builtin::normalize<T>, rows, n, c.x, c.template input<T>("weight"),
                     c.template input<T>("bias"), c.template scalar<float>("eps"), rows, n,
                     c.value);
  }
};

} // namespace families
