# The small libraries are linked statically where they can be, so that an installed tree can be
# copied to a GPU machine that has none of them.
function(nanfuzz_find_library name header)
  find_library(${name}_LIBRARY NAMES lib${name}.a ${name} REQUIRED)
  if(NANFUZZ_PACKAGE AND NOT ${name}_LIBRARY MATCHES "[.]a$")
    message(FATAL_ERROR "A package needs lib${name}.a, and there is only ${${name}_LIBRARY}")
  endif()
  find_path(${name}_INCLUDE ${header} REQUIRED)
  add_library(${name} INTERFACE)
  target_link_libraries(${name} INTERFACE "${${name}_LIBRARY}")
  target_include_directories(${name} SYSTEM INTERFACE "${${name}_INCLUDE}")
endfunction()

nanfuzz_find_library(jansson jansson.h)
nanfuzz_find_library(xxhash xxhash.h)
nanfuzz_find_library(yaml yaml.h)
nanfuzz_find_library(minizip minizip/unzip.h)
nanfuzz_find_library(z zlib.h)
nanfuzz_find_library(cadical ccadical.h)
target_link_libraries(cadical INTERFACE stdc++ m)
find_path(dlpack_INCLUDE dlpack/dlpack.h REQUIRED)
find_package(Threads REQUIRED)

# libFuzzer comes with clang, and links with either compiler.
find_program(NANFUZZ_CLANG clang REQUIRED)
execute_process(COMMAND "${NANFUZZ_CLANG}" -print-resource-dir
  OUTPUT_VARIABLE clang_resources OUTPUT_STRIP_TRAILING_WHITESPACE)
file(GLOB clang_runtimes "${clang_resources}/lib/linux" "${clang_resources}/lib/${CMAKE_SYSTEM_PROCESSOR}-*")
find_library(libfuzzer_LIBRARY REQUIRED PATHS ${clang_runtimes}
  NAMES clang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR} clang_rt.fuzzer_no_main)

set(nanfuzz_nvcc "")
file(GLOB own_toolkit "${PROJECT_SOURCE_DIR}/.tools/cuda/nvidia/cu*/bin") # from ci/setup
find_program(NANFUZZ_NVCC nvcc PATHS /usr/local/cuda/bin ${own_toolkit})
if(NANFUZZ_NVCC)
  set(nanfuzz_nvcc "${NANFUZZ_NVCC}")
  get_filename_component(nanfuzz_toolkit "${nanfuzz_nvcc}" REALPATH)
  get_filename_component(nanfuzz_toolkit "${nanfuzz_toolkit}/../.." ABSOLUTE)
endif()

# Without a GPU to ask, the oldest that every toolkit knows: its PTX runs on all later ones.
set(nanfuzz_arch_flags -arch=${NANFUZZ_CUDA_ARCH})
if(NOT NANFUZZ_CUDA_ARCH)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE capabilities RESULT_VARIABLE no_gpu ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" capabilities "${capabilities}")
  if(no_gpu OR NOT capabilities)
    set(capabilities 7.5)
  endif()
  list(REMOVE_DUPLICATES capabilities)
  list(TRANSFORM capabilities REPLACE "([0-9]+)\\.([0-9])"
    "-gencode=arch=compute_\\1\\2,code=[sm_\\1\\2,compute_\\1\\2]" OUTPUT_VARIABLE nanfuzz_arch_flags)
endif()
