// torch.ops.example.row_max: the greatest element of each row of a matrix, on PyTorch's stable ABI.
#include <cmath>
#include <torch/csrc/stable/library.h>
#include <torch/csrc/stable/ops.h>
#include <torch/csrc/stable/tensor.h>

using torch::stable::Tensor;

static Tensor row_max(const Tensor &input) {
  STD_TORCH_CHECK(input.dim() == 2 && input.size(1) > 0, "row_max needs a matrix with columns");
  const float *x = input.const_data_ptr<float>();
  const int64_t rows = input.size(0), n = input.size(1);
  const int64_t down = input.stride(0), along = input.stride(1);
  Tensor output = torch::stable::new_empty(input, {rows});
  float *out = output.mutable_data_ptr<float>();
  for (int64_t row = 0; row < rows; row++) {
    float best = -INFINITY;
    for (int64_t i = 0; i < n; i++) {
      const float element = x[row * down + i * along];
      if (element > best || std::isnan(element))
        best = element;
    }
    out[row] = best;
  }
  return output;
}

STABLE_TORCH_LIBRARY(example, m) { m.def("row_max(Tensor input) -> Tensor"); }
STABLE_TORCH_LIBRARY_IMPL(example, CPU, m) { m.impl("row_max", TORCH_BOX(&row_max)); }
