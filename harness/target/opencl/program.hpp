// The user's OpenCL file, built for one element type; and what its kernels take.
#pragma once

#include "queue.hpp"

#include <chrono>
#include <climits>
#include <cstring>

namespace repro {

// Of a scalar, or of what a pointer points at. Vectors count as their elements.
struct type {
  enum kind_type { other, integer, real } kind;
  size_t size; // 0 if it is not known
};

struct parameter {
  std::string declaration;
  cl_kernel_arg_address_qualifier space;
  type of;
};

struct kernel {
  std::string name;
  cl_kernel handle;
  std::vector<parameter> parameters;
};

class program {
public:
  explicit program(const char *element) : element(element) {}

  const kernel &find(const char *name) {
    for (const kernel &k : kernels)
      if (k.name == name)
        return k;
    std::string log;
    if (!built && !(built = build("", log)))
      stop(misused, "the OpenCL compiler refuses " REPRO_FILE ":\n" + log);
    kernel k = {name, clCreateKernel(built, name, nullptr), {}};
    if (!k.handle)
      stop(misused, REPRO_FILE " has no kernel " + k.name +
                        "; it has: " + text_from(clGetProgramInfo, built, CL_PROGRAM_KERNEL_NAMES));
    for (cl_uint i = 0; i < value_from<cl_uint>(clGetKernelInfo, k.handle, CL_KERNEL_NUM_ARGS); i++)
      k.parameters.push_back(parameter_of(k.handle, i));
    kernels.push_back(k);
    return kernels.back();
  }

private:
  std::string element;
  cl_program built = nullptr;
  std::vector<kernel> kernels;

  // The timestamp defeats driver caches that ignore changes in included files.
  cl_program build(const std::string &more, std::string &log) const {
    char path[PATH_MAX] = "";
    if (!realpath(REPRO_FILE, path) && !realpath(REPRO_COPY, path))
      stop(misused, REPRO_FILE " is gone");
    const auto now = std::chrono::system_clock::now().time_since_epoch().count();
    const std::string text = "// " + std::to_string(now) + "\n#include \"" + path + "\"\n" + more;
    const std::string options = "-cl-kernel-arg-info -DNANFUZZ_T=" + element + REPRO_OPTIONS;
    const char *start = text.c_str();
    cl_device_id on = device();
    cl_int result = CL_SUCCESS;
    cl_program made = clCreateProgramWithSource(context(), 1, &start, nullptr, &result);
    require(result, "clCreateProgramWithSource");
    result = clBuildProgram(made, 1, &on, options.c_str(), nullptr, nullptr);
    if (result == CL_SUCCESS)
      return made;
    log = text_from(clGetProgramBuildInfo, made, on, CL_PROGRAM_BUILD_LOG) +
          (result == CL_INVALID_BUILD_OPTIONS ? "It does not take these options: " + options : "");
    clReleaseProgram(made);
    return nullptr;
  }

  // A driver gives only a typedef's name, so this runs a small kernel to learn its size and kind.
  type ask_about(const std::string &name) const {
    cl_ulong answer[2] = {};
    std::string log;
    cl_program asking = build("__kernel void nanfuzz_ask(__global ulong *nanfuzz_out) {\n" + name +
                                  " nanfuzz_one;\nnanfuzz_out[0] = sizeof(nanfuzz_one);\n"
                                  "nanfuzz_out[1] = __builtin_classify_type(nanfuzz_one);\n}\n",
                              log);
    if (!asking)
      return {};
    cl_kernel k = clCreateKernel(asking, "nanfuzz_ask", nullptr);
    cl_mem out = clCreateBuffer(context(), CL_MEM_WRITE_ONLY, sizeof answer, nullptr, nullptr);
    const size_t one = 1;
    clSetKernelArg(k, 0, sizeof(cl_mem), &out);
    clEnqueueNDRangeKernel(queue(), k, 1, nullptr, &one, &one, 0, nullptr, nullptr);
    clEnqueueReadBuffer(queue(), out, CL_TRUE, 0, sizeof answer, answer, 0, nullptr, nullptr);
    clReleaseMemObject(out);
    clReleaseKernel(k);
    clReleaseProgram(asking);
    return {answer[1] == 1 ? type::integer : answer[1] == 8 ? type::real : type::other, answer[0]};
  }

  type type_of(std::string name, bool is_pointer) const {
    static const struct {
      const char *name;
      type of;
    } known[] = {{"char", {type::integer, 1}}, {"short", {type::integer, 2}},
                 {"int", {type::integer, 4}},  {"long", {type::integer, 8}},
                 {"half", {type::real, 2}},    {"float", {type::real, 4}},
                 {"double", {type::real, 8}},  {"void", {type::other, 0}}};
    name.erase(name.find_last_not_of("* ") + 1);
    const std::string stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    for (const auto &k : known)
      if (stem == k.name || stem == std::string("u") + k.name ||
          stem == std::string("atomic_") + k.name)
        return stem == name || is_pointer ? k.of : type{};
    return ask_about(name);
  }

  parameter parameter_of(cl_kernel k, cl_uint i) const {
    const std::string name = text_from(clGetKernelArgInfo, k, i, CL_KERNEL_ARG_TYPE_NAME);
    if (name.empty())
      stop(misused, "the driver does not say what the kernel takes; that needs OpenCL 1.2");
    parameter p = {name + " " + text_from(clGetKernelArgInfo, k, i, CL_KERNEL_ARG_NAME)};
    p.space = value_from<cl_uint>(clGetKernelArgInfo, k, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    if (p.space != CL_KERNEL_ARG_ADDRESS_LOCAL)
      p.of = type_of(name, p.space != CL_KERNEL_ARG_ADDRESS_PRIVATE);
    return p;
  }
};

} // namespace repro
