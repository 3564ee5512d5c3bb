// std::min and std::max as CUDA code gets them from clang: its real wrapper header, on the CPU.
// This file is compiled once for each WRAPPER, and once with none, for the host's library.
#ifdef WRAPPER
#define __host__
#define __device__
#pragma clang diagnostic ignored "-Winclude-next-absolute-path"
#include WRAPPER
#define HEAD                                                                                       \
  "#define __host__\n#define __device__\n#pragma clang diagnostic ignored "                        \
  "\"-Winclude-next-absolute-path\"\n#include <" WRAPPER ">"
#else
#include <algorithm>
#define HEAD "#include <algorithm>"
#define MAJOR "host"
#endif

#include <nanfuzz/target.h>

// Filled as the module loads.
extern nf_target clang_targets[32];
extern uint32_t clang_target_count;

namespace {

// Flattened, or the linker would keep one header's std::min for all of them.
template <typename T>
__attribute__((flatten)) void run(const nf_call *call) {
  const T *x = static_cast<const T *>(call->input->data);
  T *value = static_cast<T *>(call->value->data);
  for (int64_t row = 0; row < call->rows; row++, x += 2)
    value[row] = call->op == NF_OP_MAX ? std::max(x[0], x[1]) : std::min(x[0], x[1]);
}

__attribute__((constructor)) void declare() {
  nf_target &t = clang_targets[clang_target_count++];
  t.name = MAJOR;
  t.reduce = [](const nf_call *call) {
    (call->dtype == NF_DTYPE_F32 ? run<float> : run<double>)(call);
    return NF_OK;
  };
  t.ops = NF_OP_MAX | NF_OP_MIN;
  t.dtypes = NF_DTYPE_F32 | NF_DTYPE_F64;
  t.contract = "cxx";
  t.min_length = t.max_length = 2;
  t.repro_head = HEAD;
  t.repro_call = "for (int64_t row = 0; row < rows; row++, x += 2)\n  value[row] = is_max ? "
                 "std::max(x[0], x[1]) : std::min(x[0], x[1]);";
#ifdef WRAPPER
  t.summary = "std::min and max from " WRAPPER;
  t.version = "clang " MAJOR;
#else
  t.summary = "std::min and max from the host's C++ library";
#endif
}

} // namespace

#ifndef WRAPPER
nf_target clang_targets[32];
uint32_t clang_target_count;

const nf_plugin *nanfuzz_plugin() {
  static const nf_plugin plugin = {NF_TARGET_VERSION, sizeof(nf_target), clang_target_count,
                                   clang_targets};
  return &plugin;
}
#endif
