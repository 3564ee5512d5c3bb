set(nanfuzz_warnings -Wall -Wextra -Wno-missing-field-initializers)
if(NANFUZZ_WERROR)
  list(APPEND nanfuzz_warnings -Werror)
endif()

set(nanfuzz_sanitizers "")
if(NANFUZZ_SANITIZE)
  set(nanfuzz_sanitizers
    -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  if(CMAKE_C_COMPILER_ID MATCHES "Clang") # C calls the kernels through pointers to C++ functions
    list(APPEND nanfuzz_sanitizers -fno-sanitize=function,vptr)
  endif()
endif()

# Edge coverage for targets. fuzzer-no-link keeps ternaries as branches. Its counters would wrap to
# zero in a block of 256 threads, so flags replace them; its compare tracing ignores floats.
set(nanfuzz_clang_coverage -fsanitize=fuzzer-no-link -fsanitize-coverage=inline-bool-flag
  -fno-sanitize-coverage=inline-8bit-counters,pc-table,trace-cmp,indirect-calls,stack-depth)

add_library(nanfuzz_flags INTERFACE)
target_compile_options(nanfuzz_flags INTERFACE
  ${nanfuzz_warnings} -Wshadow -Wstrict-prototypes -Wvla -fno-strict-aliasing)
target_compile_definitions(nanfuzz_flags INTERFACE _GNU_SOURCE)
target_include_directories(nanfuzz_flags INTERFACE "${PROJECT_SOURCE_DIR}")

add_library(nanfuzz_checked INTERFACE)
target_link_libraries(nanfuzz_checked INTERFACE nanfuzz_flags)
target_compile_options(nanfuzz_checked INTERFACE ${nanfuzz_sanitizers})
target_link_options(nanfuzz_checked INTERFACE ${nanfuzz_sanitizers})
