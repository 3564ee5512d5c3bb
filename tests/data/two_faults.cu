// Two of the bundled faulty kernels as one target. FAMILIES is the folder of bundled targets; FIRST
// and SECOND name faults. A slice gets the first one's result where that is not its fix's, and
// otherwise the second one's. With HIDE_FIRST, only the second shows, and only where the first does
// not.
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <nanfuzz/target.h>
#include <string>
#include <vector>

namespace {

const nf_target *find(const char *family, const char *variable) {
  const char *name = getenv(variable);
  const std::string path = std::string(getenv("FAMILIES")) + "/" + family + "/plugin.cpu.so";
  void *module = dlopen(path.c_str(), RTLD_LAZY | RTLD_DEEPBIND);
  const nf_plugin *plugin =
      reinterpret_cast<const nf_plugin *(*)()>(dlsym(module, "nanfuzz_plugin"))();
  for (uint32_t i = 0; name && i < plugin->count; i++)
    if (strcmp(plugin->targets[i].name, name) == 0)
      return &plugin->targets[i];
  return nullptr;
}

const nf_target *const first = find("faults", "FIRST"), *const first_fixed = find("fixed", "FIRST");
const nf_target *const second = find("faults", "SECOND"), *const second_fixed =
                                                              find("fixed", "SECOND");

// An array that both kernels and the host can use.
template <typename T>
struct Managed {
  T *data = nullptr;
  Managed(int64_t count, int byte) {
    cudaMallocManaged(&data, (count + 1) * sizeof(T));
    memset(data, byte, count * sizeof(T));
  }
  Managed(const Managed &) = delete;
  ~Managed() { cudaFree(data); }
  T operator[](int64_t i) const { return data[i]; }
};

struct Results {
  Managed<uint32_t> values;
  Managed<int64_t> indices;

  Results(const nf_target *target, nf_call call) : values(call.rows, 0xa5), indices(call.rows, 0) {
    DLTensor value = *call.value, index = *call.index;
    value.data = values.data, index.data = indices.data;
    call.value = &value, call.index = &index;
    target->reduce(&call);
  }
};

nf_status reduce(const nf_call *call) {
  if (!second)
    return first->reduce(call);
  const Results a(first, *call), a_fixed(first_fixed, *call), b(second, *call),
      b_fixed(second_fixed, *call);
  const bool has_value = !(call->op & NF_OP_ARGMAX), has_index = !(call->op & NF_OP_MAX);
  const Results &shown = getenv("HIDE_FIRST") ? a_fixed : a;
  std::vector<uint32_t> values(call->rows);
  std::vector<int64_t> indices(call->rows);
  for (int64_t i = 0; i < call->rows; i++) {
    const bool is_spoiled = (has_value && a.values[i] != a_fixed.values[i]) ||
                            (has_index && a.indices[i] != a_fixed.indices[i]);
    values[i] = (is_spoiled || b.values[i] == b_fixed.values[i] ? shown : b).values[i];
    indices[i] = (is_spoiled || b.indices[i] == b_fixed.indices[i] ? shown : b).indices[i];
  }
  cudaMemcpy(call->value->data, values.data(), call->rows * sizeof values[0], cudaMemcpyDefault);
  cudaMemcpy(call->index->data, indices.data(), call->rows * sizeof indices[0], cudaMemcpyDefault);
  return NF_OK;
}

nf_target both() {
  nf_target target = *first;
  target.name = "both";
  target.reduce = reduce;
  target.repro_head = target.repro_call = nullptr;
  return target;
}

const nf_target targets[] = {both()};

} // namespace

NF_PLUGIN(targets)
