if(NANFUZZ_SANITIZE) # they reach neither into a GPU nor into Python, which loads the module below
  return()
endif()

# clang compiles the generator and the verdict, as they are, to PTX that any driver from CUDA 10 on takes.
file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "on_runner.c$")
foreach(name harness/case/pattern harness/case/suite_slices harness/case/slice_recipe
    harness/case/slice_recipe_draw harness/case/tensor_rule reference/dtype reference/evaluation
    reference/expected reference/verdict reference/sets
    reference/values reference/random)
  list(APPEND sources "${PROJECT_SOURCE_DIR}/${name}.c")
endforeach()
list(JOIN sources "\"\n#include \"" includes)
file(CONFIGURE OUTPUT stages.c CONTENT "#include \"${includes}\"\n")
file(GLOB headers CONFIGURE_DEPENDS *.h libc/*.h ../task.h ../input_task.h ../../case/*.h ../../../reference/*.h)

set(ptx "${NANFUZZ_BUILD_HOME}/device-judge.ptx")
set(options -O2 -ffp-contract=off -Xclang -target-feature -Xclang +ptx63 ${nanfuzz_warnings})
add_custom_command(OUTPUT "${ptx}" VERBATIM
  COMMENT "Building the generator and the judge for GPUs"
  DEPENDS ${sources} ${headers} entries.cu
  COMMAND "${NANFUZZ_CLANG}" --target=nvptx64-nvidia-cuda -march=sm_60 ${options} -std=c11
    -ffreestanding -fno-strict-aliasing -nostdlibinc "-I${PROJECT_SOURCE_DIR}"
    "-I${CMAKE_CURRENT_SOURCE_DIR}/libc" -emit-llvm -c stages.c -o stages.bc
  COMMAND "${NANFUZZ_CLANG}" -x cuda --cuda-device-only --cuda-gpu-arch=sm_60 ${options} -nocudainc
    -nocudalib "--cuda-path=${CMAKE_CURRENT_BINARY_DIR}" -Xclang -mlink-builtin-bitcode -Xclang stages.bc
    -S "${CMAKE_CURRENT_SOURCE_DIR}/entries.cu" -o "${ptx}")
add_custom_target(device_judge_ptx ALL DEPENDS "${ptx}")
install(FILES "${ptx}" DESTINATION ${NANFUZZ_HOME})

# With this, the driver need not take seconds to compile it on a first run.
set(fatbin "${NANFUZZ_BUILD_HOME}/device-judge.fatbin")
if(nanfuzz_nvcc AND NANFUZZ_GPU)
  add_custom_command(OUTPUT "${fatbin}" DEPENDS "${ptx}" device_judge_ptx VERBATIM
    COMMAND "${nanfuzz_nvcc}" ${nanfuzz_arch_flags} -fatbin "${ptx}" -o "${fatbin}")
  add_custom_target(device_judge_fatbin ALL DEPENDS "${fatbin}")
  install(FILES "${fatbin}" DESTINATION ${NANFUZZ_HOME})
else()
  file(REMOVE "${fatbin}")
endif()

# The same PTX for the CPU, where it serves to test the rest. Optimizing it would take a minute.
add_custom_command(OUTPUT translated.c DEPENDS "${ptx}" device_judge_ptx translate
  COMMAND translate nf_load_stages none < "${ptx}" > translated.c)
set_source_files_properties(translated.c PROPERTIES COMPILE_OPTIONS "-w;-O0;-fwrapv")
add_library(device-judge MODULE on_runner.c translated.c)
target_include_directories(device-judge PRIVATE ../../runner/runtime)
target_link_libraries(device-judge PRIVATE nanfuzz_flags runner ptx_runtime m)
target_link_options(device-judge PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/../../runner/exports.txt")
set_target_properties(device-judge PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${NANFUZZ_BUILD_HOME}")
install(TARGETS device-judge DESTINATION ${NANFUZZ_HOME})
