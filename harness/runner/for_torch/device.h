// What the C++ files of the device share. The runner's own headers are C alone.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <cstdint>

extern "C" {
#include "../runtime/host_ops.h"

uint64_t nf_ptx_map(void *host, uint64_t bytes);
void nf_ptx_unmap(uint64_t address);
void *nf_ptx_find(uint64_t address, uint64_t bytes);
unsigned char nf_undefined_byte();
[[noreturn]] void nf_runner_unmodelled(const char *reason);
}

namespace nf {

const c10::Device gpu(c10::kCUDA, 0), cpu(c10::kCPU);

c10::Allocator *allocator();
// Gives memory that the CPU's allocator gave an address on the runner.
c10::DataPtr adopt(c10::DataPtr host, size_t bytes);
void run_aten_on_cpu();

} // namespace nf
