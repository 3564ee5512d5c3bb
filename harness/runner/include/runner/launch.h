// What the rewriter turns launches and __shared__ declarations into.
#pragma once

#include <runner/api.h>
#include <runner/vectors.h>

namespace nf_runner {

template <typename Kernel>
auto launch(Kernel kernel, dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t = nullptr) {
  return [=](auto... arguments) {
    auto thread = [&] { kernel(arguments...); };
    auto enter = [](void *context) { (*static_cast<decltype(thread) *>(context))(); };
    if (!nf_runner_launch({grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes,
                          enter, &thread))
      fail(cudaErrorInvalidConfiguration);
  };
}

// A kernel's threads all leave at once if its block is beyond its __launch_bounds__.
inline bool is_refused(long long most_threads, long long = 0, long long = 0) {
  return most_threads > 0 && blockDim.x * blockDim.y * blockDim.z > most_threads &&
         fail(cudaErrorInvalidValue);
}

template <typename Variable>
Variable &static_shared(Variable &) {
  return *static_cast<Variable *>(nf_runner_static_shared(sizeof(Variable)));
}

struct DynamicShared {
  template <typename Array>
  operator Array &() const {
    return *static_cast<Array *>(nf_runner_dynamic_shared());
  }
};

} // namespace nf_runner
