// What `kernel<<<groups, items>>>(arguments)` becomes in a call of an OpenCL file. Arguments are
// checked and converted as a compiler would, since a wrong one would pass for the kernel's fault.
#pragma once

#include "program.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>

// These three are for the user's call.
struct dim3 {
  size_t x, y, z;
  dim3(size_t x = 1, size_t y = 1, size_t z = 1) : x(x), y(y), z(z) {}
};

struct local {
  size_t bytes;
  explicit local(size_t bytes) : bytes(bytes) {}
};

inline void clear(void *address, size_t bytes, int byte = 0) { repro::fill(address, byte, bytes); }

namespace repro {

// Where the tensors of the call start. In nanfuzz they share one buffer.
inline std::vector<const void *> tensors;

struct argument {
  enum form_type { number, pointer, local_bytes, object } form;
  type of;
  const char *address;
  std::string bytes;
  int64_t whole;
  double fraction;
};

template <class Given>
constexpr type type_for() {
  if constexpr (std::is_arithmetic_v<Given>)
    return {std::is_integral_v<Given> ? type::integer : type::real, sizeof(Given)};
  else
    return {};
}

template <class Given>
argument argument_for(const Given &given) {
  if constexpr (std::is_same_v<Given, local>) {
    return {argument::local_bytes, {type::other, given.bytes}};
  } else if constexpr (std::is_null_pointer_v<Given>) {
    return {argument::pointer};
  } else if constexpr (std::is_pointer_v<Given>) {
    return {argument::pointer, type_for<std::remove_pointer_t<Given>>(), (const char *)given};
  } else {
    argument a = {
        argument::object, type_for<Given>(), nullptr, {(const char *)&given, sizeof given}};
    if constexpr (std::is_arithmetic_v<Given> || std::is_enum_v<Given>) {
      a.form = argument::number;
      a.fraction = double(given);
      a.whole =
          std::is_floating_point_v<Given> && !(std::fabs(a.fraction) < 0x1p63) ? 0 : int64_t(given);
    }
    return a;
  }
}

// The part of a buffer from an address on. Where the driver cannot make one that starts there, the
// kernel gets a copy.
class window {
public:
  window(const region &whole, size_t offset, size_t bytes, bool may_overlap)
      : whole(whole.buffer), part{offset, bytes} {
    cl_int result = CL_SUCCESS;
    const auto bits = value_from<cl_uint>(clGetDeviceInfo, device(), CL_DEVICE_MEM_BASE_ADDR_ALIGN);
    is_copy = offset % std::max<size_t>(bits / 8, 1) != 0;
    buffer = is_copy
                 ? clCreateBuffer(context(), CL_MEM_READ_WRITE, bytes, nullptr, &result)
                 : clCreateSubBuffer(this->whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &part, &result);
    require(result, "clCreateBuffer");
    if (is_copy)
      copy(this->whole, buffer, offset, 0);
    if (is_copy && may_overlap)
      before = read(buffer, 0, bytes);
  }
  window(const window &) = delete;
  window(window &&other) noexcept
      : buffer(other.buffer), whole(other.whole), part(other.part), is_copy(other.is_copy),
        before(std::move(other.before)) {
    other.buffer = nullptr;
  }
  ~window() {
    if (buffer)
      clReleaseMemObject(buffer);
  }

  // Where another window may have written the same memory, only the bytes that changed go back.
  void write_back() const {
    if (before.empty()) {
      if (is_copy)
        copy(buffer, whole, 0, part.origin);
      return;
    }
    const std::string after = read(buffer, 0, part.size);
    if (after == before)
      return;
    std::string merged = read(whole, part.origin, part.size);
    for (size_t i = 0; i < part.size; i++)
      merged[i] = after[i] != before[i] ? after[i] : merged[i];
    require(clEnqueueWriteBuffer(queue(), whole, CL_TRUE, part.origin, part.size, merged.data(), 0,
                                 nullptr, nullptr),
            "clEnqueueWriteBuffer");
  }

  cl_mem buffer;

private:
  cl_mem whole;
  cl_buffer_region part;
  bool is_copy;
  std::string before;

  void copy(cl_mem from, cl_mem to, size_t from_offset, size_t to_offset) const {
    require(clEnqueueCopyBuffer(queue(), from, to, from_offset, to_offset, part.size, 0, nullptr,
                                nullptr),
            "clEnqueueCopyBuffer");
  }
};

class launch {
public:
  launch(program &in, const char *name, dim3 groups, dim3 items, size_t shared_bytes = 0)
      : k(in.find(name)), groups(groups), items(items) {
    if (shared_bytes)
      stop(misused, "in OpenCL, local memory is an argument: pass local(BYTES) to " + k.name);
  }

  template <class... Given>
  void operator()(const Given &...given) {
    run({argument_for(given)...});
  }

private:
  const kernel &k;
  dim3 groups, items;

  [[noreturn]] void refuse(size_t i, const std::string &why) const {
    stop(misused, "argument " + std::to_string(i + 1) + " of " + k.name + " is `" +
                      k.parameters[i].declaration + "`, and " + why);
  }

  void set(size_t i, size_t size, const void *value) const {
    if (clSetKernelArg(k.handle, cl_uint(i), size, value) != CL_SUCCESS)
      refuse(i, "the driver refuses the " + std::to_string(size) + " bytes that the call gives");
  }

  void set_value(size_t i, const argument &a) const {
    const type asked = k.parameters[i].of;
    const float single = float(a.fraction);
    if (a.form == argument::pointer || a.form == argument::local_bytes)
      refuse(i, "the call gives memory");
    if (a.form == argument::number && asked.kind == type::integer)
      set(i, asked.size, &a.whole); // its low bytes
    else if (a.bytes.size() == asked.size && (asked.size == 2 || a.of.kind != type::integer))
      set(i, asked.size, a.bytes.data()); // a half is given as its bits
    else if (a.form == argument::number && asked.kind == type::real && asked.size >= 4)
      set(i, asked.size, asked.size == 4 ? (const void *)&single : &a.fraction);
    else if (asked.size && asked.size != a.bytes.size())
      refuse(i, "has " + std::to_string(asked.size) + " bytes, where the call gives " +
                    std::to_string(a.bytes.size()));
    else
      set(i, a.bytes.size(), a.bytes.data());
  }

  void check_pointer(size_t i, const argument &a) const {
    const type asked = k.parameters[i].of;
    if (a.form != argument::pointer || (a.address && !region_at(a.address).buffer))
      refuse(i, "the call gives none of the device's memory");
    const bool is_raw = asked.kind == type::other || a.of.kind == type::other || asked.size == 1;
    if (!is_raw && (asked.size != a.of.size || (asked.kind != a.of.kind && asked.size != 2)))
      refuse(i, "the call points at " + std::to_string(8 * a.of.size) + "-bit " +
                    (a.of.kind == type::real ? "floats" : "integers") +
                    "; set --dtype or --index-type, or cast the pointer");
  }

  // It ends where the next tensor starts, so only pointers into one tensor overlap.
  static window window_at(const char *address, const std::vector<argument> &all) {
    const region r = region_at(address);
    const size_t bytes = end_of(address) - uintptr_t(address);
    const bool may_overlap = std::any_of(all.begin(), all.end(), [&](const argument &other) {
      return other.address && other.address != address && end_of(other.address) == end_of(address);
    });
    return {r, size_t(address - r.start), bytes, may_overlap};
  }

  static uintptr_t end_of(const char *address) {
    const region r = region_at(address);
    uintptr_t end = uintptr_t(r.start) + r.bytes;
    for (const void *tensor : tensors)
      end = uintptr_t(tensor) > uintptr_t(address) ? std::min(end, uintptr_t(tensor)) : end;
    return end;
  }

  void run(const std::vector<argument> &given) const {
    if (given.size() != k.parameters.size())
      stop(misused, k.name + " takes " + std::to_string(k.parameters.size()) +
                        " arguments, and the call gives " + std::to_string(given.size()));
    std::vector<window> windows;
    std::vector<const char *> starts;
    for (size_t i = 0; i < given.size(); i++) {
      const argument &a = given[i];
      if (k.parameters[i].space == CL_KERNEL_ARG_ADDRESS_PRIVATE) {
        set_value(i, a);
      } else if (k.parameters[i].space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
        if (a.form != argument::local_bytes)
          refuse(i, "is local memory: pass local(BYTES)");
        set(i, std::max<size_t>(a.of.size, 1), nullptr);
      } else {
        check_pointer(i, a);
        const size_t which = std::find(starts.begin(), starts.end(), a.address) - starts.begin();
        if (a.address && which == starts.size()) {
          starts.push_back(a.address);
          windows.push_back(window_at(a.address, given));
        }
        set(i, sizeof(cl_mem), a.address ? &windows[which].buffer : nullptr);
      }
    }
    enqueue();
    for (const window &w : windows)
      w.write_back();
  }

  // An empty grid is not an error. A work-group size of 0 leaves the choice to the driver.
  void enqueue() const {
    const size_t each[] = {items.x, items.y, items.z};
    const size_t all[] = {groups.x * std::max<size_t>(items.x, 1), groups.y * items.y,
                          groups.z * items.z};
    if (!all[0] || !all[1] || !all[2])
      return;
    const cl_uint rank = all[2] > 1 ? 3 : all[1] > 1 ? 2 : 1;
    const cl_int result = clEnqueueNDRangeKernel(queue(), k.handle, rank, nullptr, all,
                                                 items.x ? each : nullptr, 0, nullptr, nullptr);
    if (result == CL_INVALID_WORK_GROUP_SIZE || result == CL_INVALID_WORK_ITEM_SIZE)
      stop(refused, "OpenCL error: " + k.name + " cannot have groups of " +
                        std::to_string(items.x * items.y * items.z) + " items on this device");
    require(result, "clEnqueueNDRangeKernel");
  }
};

} // namespace repro
