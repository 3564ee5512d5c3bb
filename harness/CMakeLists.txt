# The files that run in a worker process, beside the target.
set(worker stages task_plan worker measure launches device device_cpu device_cuda device_opencl
  watch edges host_lines crash_site native_backend comparisons)
set(native_worker worker_main supervisor)
foreach(group worker native_worker)
  list(TRANSFORM ${group} REPLACE "(.+)" "execute/\\1.c")
endforeach()

# Everything but the programs' own files.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
  base/*.c case/*.c target/*.c execute/*.c search/*.c search/proof/*.c finding/*.c report/*.c)
set(expressions runner/symbolic/expr.c runner/symbolic/simplify.c runner/symbolic/float_logic.c)
list(REMOVE_ITEM sources ${worker} ${native_worker} execute/python_backend.c)
add_library(harness STATIC ${sources} ${expressions})
target_link_libraries(harness PUBLIC reference jansson xxhash Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(harness PUBLIC include)
target_include_directories(harness SYSTEM PUBLIC "${dlpack_INCLUDE}")
target_compile_definitions(harness PUBLIC NF_VERSION="${PROJECT_VERSION}")
list(JOIN nanfuzz_clang_coverage " " coverage)
set_source_files_properties(target/compile.c target/toolkit.c PROPERTIES COMPILE_DEFINITIONS
  "NF_NVCC=\"${nanfuzz_nvcc}\";NF_CLANG_COVERAGE=\"${coverage}\"")

file(GLOB sources CONFIGURE_DEPENDS cli/*.c)
add_executable(nanfuzz ${sources})
target_link_libraries(nanfuzz PRIVATE harness yaml minizip z cadical)
nanfuzz_stage_program(nanfuzz bin)

# The runner switches stacks, so it is left out of the sanitizers' sight.
add_library(runner OBJECT runner/block.c runner/fiber.c runner/grid.c runner/state.c)
target_link_libraries(runner PRIVATE nanfuzz_flags)

file(GLOB sources CONFIGURE_DEPENDS runner/runtime/*.c)
add_library(ptx_runtime OBJECT ${sources})
target_link_libraries(ptx_runtime PRIVATE nanfuzz_flags)
target_compile_options(ptx_runtime PRIVATE -ffp-contract=off -frounding-math)

file(GLOB sources CONFIGURE_DEPENDS runner/translate/*.c)
add_executable(translate ${sources})
target_link_libraries(translate PRIVATE nanfuzz_checked)
nanfuzz_stage_program(translate ${NANFUZZ_HOME}/runner/bin)

# Each target has its own, built with its toolkit; it is built here to be checked.
if(nanfuzz_nvcc)
  find_path(cudart_INCLUDE cuda_runtime_api.h HINTS "${nanfuzz_toolkit}/include" REQUIRED)
  file(GLOB sources CONFIGURE_DEPENDS runner/cudart/*.c)
  add_library(ptx_cudart OBJECT ${sources})
  target_link_libraries(ptx_cudart PRIVATE nanfuzz_flags)
  target_include_directories(ptx_cudart SYSTEM PRIVATE "${cudart_INCLUDE}")
endif()

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/runner" runner/*)
list(FILTER files EXCLUDE REGEX "__pycache__|^trace/|^lockstep/|^symbolic/")
nanfuzz_stage_files(runner_files "${CMAKE_CURRENT_SOURCE_DIR}/runner" ${NANFUZZ_HOME}/runner ${files})

set_target_properties(runner ptx_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(runner PRIVATE -fno-semantic-interposition)
target_compile_options(ptx_runtime PRIVATE -fno-semantic-interposition)
add_subdirectory(execute/device)

# Only a processor with these instructions calls it.
set(opcodes "${CMAKE_CURRENT_SOURCE_DIR}/runner/lockstep/opcodes.txt")
add_custom_command(OUTPUT lanes.c COMMAND translate --lanes < "${opcodes}" > lanes.c
  DEPENDS translate "${opcodes}")
set_source_files_properties(lanes.c PROPERTIES COMPILE_OPTIONS -w)
file(GLOB sources CONFIGURE_DEPENDS runner/lockstep/*.c)
add_library(lockstep OBJECT ${sources} lanes.c)
target_link_libraries(lockstep PRIVATE nanfuzz_flags)
target_compile_options(lockstep PRIVATE -O3 -mavx2 -mfma -fwrapv -ffp-contract=off -fno-math-errno
  -fPIC -fno-semantic-interposition $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)

file(GLOB tracing CONFIGURE_DEPENDS runner/trace/*.c runner/symbolic/*.c)
add_executable(nanfuzz-worker ${native_worker} ${worker} ${tracing})
target_link_libraries(nanfuzz-worker PRIVATE harness runner ptx_runtime lockstep m)
target_link_options(nanfuzz-worker PRIVATE
  "LINKER:--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/execute/exports.txt")
nanfuzz_stage_program(nanfuzz-worker ${NANFUZZ_HOME})

# Python loads this one, so it is never under the sanitizers.
add_library(python-worker MODULE execute/python_backend.c ${worker} ${tracing} execute/protocol.c
  execute/module.c
  base/error.c base/files.c base/json.c base/process.c base/text.c base/util.c case/arguments.c
  case/layouts.c case/notation.c)
target_include_directories(python-worker PRIVATE $<TARGET_PROPERTY:harness,INCLUDE_DIRECTORIES>)
target_compile_definitions(python-worker PRIVATE XXH_INLINE_ALL)
target_compile_options(python-worker PRIVATE -fvisibility=hidden -ffunction-sections)
set_source_files_properties(execute/edges.c PROPERTIES COMPILE_OPTIONS -fvisibility=default)
target_link_libraries(python-worker PRIVATE plain_reference runner ptx_runtime lockstep jansson
  Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(python-worker PRIVATE LINKER:--gc-sections,--no-undefined,--exclude-libs,ALL)
set_target_properties(python-worker PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${NANFUZZ_BUILD_HOME}")
install(TARGETS python-worker DESTINATION ${NANFUZZ_HOME})
add_dependencies(essentials python-worker)

# Compilers and workers load this one.
add_library(nanfuzz-reads MODULE target/preload/read_log.c)
target_link_libraries(nanfuzz-reads PRIVATE nanfuzz_flags ${CMAKE_DL_LIBS})
set_target_properties(nanfuzz-reads PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${NANFUZZ_BUILD_HOME}/preload")
install(TARGETS nanfuzz-reads DESTINATION ${NANFUZZ_HOME}/preload)
add_dependencies(essentials nanfuzz-reads)

file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" python/nanfuzz/*.py
  report/*.in)
nanfuzz_stage_files(own_files "${CMAKE_CURRENT_SOURCE_DIR}" ${NANFUZZ_HOME} ${files} report/page.css)

# What nanfuzz compiles a plug-in against, and a call of an OpenCL file.
nanfuzz_stage_files(public_header "${CMAKE_CURRENT_SOURCE_DIR}/include" ${NANFUZZ_HOME}/include
  nanfuzz/target.h)
nanfuzz_stage_files(opencl_headers "${CMAKE_CURRENT_SOURCE_DIR}/target" ${NANFUZZ_HOME}/include
  opencl/launch.hpp opencl/program.hpp opencl/queue.hpp)
nanfuzz_stage_files(dlpack_header "${dlpack_INCLUDE}" ${NANFUZZ_HOME}/include dlpack/dlpack.h)
install(DIRECTORY include/nanfuzz DESTINATION include)
