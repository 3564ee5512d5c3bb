// One kernel for all of ATen's ops on the runner's tensors. For the length of an op they become CPU
// tensors in place, so that `out=`, resizing and aliases need no care.
#include "device.h"

#include <ATen/core/Tensor.h>
#include <c10/core/CPUAllocator.h>

#include <cstring>

namespace nf {
namespace {

using c10::DispatchKey;
using Tensors = c10::SmallVector<at::Tensor, 8>;

// It reaches a protected member.
struct Mover : c10::TensorImpl {
  static void move(const at::Tensor &t, c10::Device to) {
    t.unsafeGetTensorImpl()->*(&Mover::device_opt_) = to;
    t.unsafeGetTensorImpl()->_change_backend_component_keys(to);
  }
};

void collect(const c10::IValue &value, Tensors &found) {
  if (value.isTensor() && value.toTensor().defined())
    found.push_back(value.toTensor());
  else if (value.isList())
    for (const c10::IValue &item : value.toListRef())
      collect(item, found);
}

bool holds(const Tensors &tensors, const at::Tensor &t) {
  return std::any_of(tensors.begin(), tensors.end(), [&](auto &each) { return each.is_same(t); });
}

// The tensors of one op, which are on the runner again when this ends.
class Loan {
public:
  Loan() = default;
  Loan(const Loan &) = delete;

  void lend(const at::Tensor &t) {
    if (!t.has_storage())
      nf_runner_unmodelled("a sparse or nested tensor");
    lend(t.storage());
    Mover::move(t, cpu);
    keep(t);
  }

  void lend(const c10::Storage &storage) {
    c10::StorageImpl *s = storage.unsafeGetStorageImpl();
    if (s->device().is_cuda()) {
      void *host = s->nbytes() ? nf_ptx_find(uint64_t(s->data()), s->nbytes()) : nullptr;
      TORCH_CHECK(host || !s->nbytes(), "CUDA error: a tensor's memory is not the device's");
      storages.push_back({storage, s->set_data_ptr({host, cpu}), host});
      s->set_allocator(c10::GetCPUAllocator());
    }
  }

  void keep(const at::Tensor &t) { tensors.push_back(t); }

  ~Loan() {
    for (Lent &lent : storages)
      if (lent.storage.data() == lent.host)
        give(lent.storage, std::move(lent.device));
    for (const at::Tensor &t : tensors) {
      const c10::Storage &s = t.storage();
      if (s.device().is_cpu())
        give(s, adopt(s.set_data_ptr({}), s.nbytes()));
      Mover::move(t, gpu);
    }
  }

private:
  struct Lent {
    c10::Storage storage;
    c10::DataPtr device;
    void *host;
  };

  static void give(const c10::Storage &s, c10::DataPtr memory) {
    s.set_data_ptr_noswap(std::move(memory));
    s.unsafeGetStorageImpl()->set_allocator(allocator());
  }

  Tensors tensors;
  c10::SmallVector<Lent, 8> storages;
};

// How an op's results come from the elements of its arguments.
enum class Flow { computes, copies, fills, leaves_undefined };

Flow flow_of(std::string_view name) {
  name.remove_prefix(std::strlen("aten::"));
  const auto has = [&](const char *part) { return name.find(part) != name.npos; };
  if (name == "copy_" || name == "clone" || name == "_to_copy")
    return Flow::copies;
  if (name.rfind("empty", 0) == 0 || name.rfind("new_empty", 0) == 0)
    return Flow::leaves_undefined;
  return has("_like") || name.rfind("new_", 0) == 0 || name == "zero_" || name == "fill_" ||
                 name == "resize_" || name == "set_"
             ? Flow::fills
             : Flow::computes;
}

// The address on the device is 0 for a tensor of the CPU's.
nf_host_tensor describe(const at::Tensor &t) {
  const char *type = t.scalar_type() == at::kFloat           ? "f32"
                     : t.scalar_type() == at::kDouble        ? "f64"
                     : t.scalar_type() == at::kHalf          ? "f16"
                     : t.scalar_type() == at::kBFloat16      ? "bf16"
                     : t.scalar_type() == at::kFloat8_e4m3fn ? "e4m3"
                     : t.scalar_type() == at::kFloat8_e5m2   ? "e5m2"
                     : t.scalar_type() == at::kInt           ? "s32"
                     : t.scalar_type() == at::kLong          ? "s64"
                                                             : nullptr;
  const auto address = uint64_t(t.const_data_ptr());
  return {t.is_cuda() ? address : 0,
          t.is_cuda() ? nullptr : t.const_data_ptr(),
          t.sizes().data(),
          t.strides().data(),
          int(t.dim()),
          int(t.element_size()),
          type,
          t.is_non_overlapping_and_dense()};
}

void tell_runner(Flow flow, const Tensors &read, const Tensors &written) {
  c10::SmallVector<nf_host_tensor, 8> all;
  for (const Tensors *list : {&read, &written})
    for (const at::Tensor &t : *list)
      all.push_back(describe(t));
  nf_ptx_note_host_op(flow == Flow::copies, all.data(), int(read.size()), int(all.size()));
}

// Other ops may take some tensors from the CPU, such as indices.
bool needs_one_device(const c10::OperatorHandle &op) {
  const std::string &name = op.schema().name();
  return op.hasTag(at::Tag::pointwise) || name == "aten::cat" || name == "aten::convolution" ||
         name.compare(name.size() - 2, 2, "mm") == 0;
}

void redispatch(const c10::OperatorHandle &op, torch::jit::Stack *stack) {
  try {
    op.redispatchBoxed(c10::DispatchKeySet(DispatchKey::CPU), stack);
  } catch (const c10::Error &error) {
    const std::string text = error.what_without_backtrace();
    if (text.find("not implemented for") != text.npos || text.find("'CPU' backend") != text.npos)
      nf_runner_unmodelled(
          (op.schema().name() + " with these arguments: the CPU has no kernel").c_str());
    throw;
  }
}

void run_on_cpu(const c10::OperatorHandle &op, c10::DispatchKeySet, torch::jit::Stack *stack) {
  const c10::FunctionSchema &schema = op.schema();
  const Flow flow = flow_of(schema.name());
  Tensors given, read, written, of_cpu, results;
  c10::Storage storage; // that set_ gives a tensor
  bool is_for_cpu = false;
  auto value = stack->end() - std::ptrdiff_t(schema.arguments().size());
  for (const c10::Argument &argument : schema.arguments()) {
    if (value->isDevice()) {
      is_for_cpu = value->toDevice().is_cpu();
      *value = cpu;
    }
    if (value->isStorage())
      storage = value->toStorage();
    const bool writes = argument.alias_info() && argument.alias_info()->isWrite();
    if (writes)
      collect(*value, written);
    if (flow == Flow::computes ? !argument.is_out() : flow == Flow::copies && !writes)
      collect(*value, read);
    collect(*value++, given);
  }
  for (const at::Tensor &t : given) {
    TORCH_CHECK(t.is_cuda() || !t.dim() || !needs_one_device(op),
                "Expected all tensors to be on the same device, but found cuda:0 and cpu");
    if (!t.is_cuda())
      of_cpu.push_back(t);
  }
  {
    Loan loan;
    for (const at::Tensor &t : given)
      if (t.is_cuda())
        loan.lend(t);
    if (storage && of_cpu.empty())
      loan.lend(storage);
    redispatch(op, stack);
    for (value = stack->end() - std::ptrdiff_t(schema.returns().size()); value != stack->end();)
      collect(*value++, results);
    for (const at::Tensor &t : results) {
      if (!t.has_storage())
        nf_runner_unmodelled("a sparse or nested tensor");
      if (flow == Flow::leaves_undefined && t.storage().nbytes())
        std::memset(t.storage().mutable_data(), nf_undefined_byte(), t.storage().nbytes());
      if (!is_for_cpu && !holds(of_cpu, t))
        loan.keep(t);
      if (!holds(given, t))
        written.push_back(t);
    }
  }
  if (flow != Flow::leaves_undefined)
    tell_runner(flow, read, written);
}

struct Silence final : c10::WarningHandler {
  void process(const c10::Warning &) override {}
};

} // namespace

void run_aten_on_cpu() {
  Silence silence; // each override would be announced
  const c10::WarningUtils::WarningHandlerGuard guard(&silence);
  c10::Dispatcher &dispatcher = c10::Dispatcher::singleton();
  static auto *const handles = new std::vector<c10::RegistrationHandleRAII>;
  for (const c10::OperatorName &name : dispatcher.getAllOpNames()) {
    const auto op = name.getNamespace() == "aten" ? dispatcher.findSchema(name) : std::nullopt;
    if (!op)
      continue;
    const std::vector<c10::Argument> &results = op->schema().returns();
    const bool is_view =
        !results.empty() && results[0].alias_info() && !results[0].alias_info()->isWrite();
    const bool has_kernel =
        op->hasKernelForDispatchKey(DispatchKey::CUDA) ||
        op->hasKernelForDispatchKey(DispatchKey::CompositeExplicitAutograd) ||
        op->hasKernelForDispatchKey(DispatchKey::CompositeExplicitAutogradNonFunctional);
    const bool is_for_cpu_alone =
        op->hasKernelForDispatchKey(DispatchKey::CPU) &&
        !op->hasKernelForDispatchKey(DispatchKey::CompositeImplicitAutograd);
    if (has_kernel ? !is_view : is_for_cpu_alone)
      handles->push_back(dispatcher.registerImpl(
          name, DispatchKey::CUDA, c10::KernelFunction::makeFromBoxedFunction<run_on_cpu>(),
          std::nullopt, nullptr, "nanfuzz"));
  }
}

} // namespace nf
