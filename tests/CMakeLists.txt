find_library(cmocka_LIBRARY cmocka REQUIRED)
find_program(NANFUZZ_PYTEST pytest HINTS "${PROJECT_SOURCE_DIR}/.tools/venv/bin" REQUIRED)

file(GLOB units CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS units)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE harness "${cmocka_LIBRARY}")
  add_test(NAME unit/${name} COMMAND ${name})
endforeach()

target_sources(test_claims PRIVATE unit/drawn_results.c)
target_link_libraries(test_claims PRIVATE cadical)

add_executable(meaning_driver unit/meaning_driver.c ../harness/runner/symbolic/meaning.c)
target_link_libraries(meaning_driver PRIVATE harness cadical)
add_executable(reference_driver unit/reference_driver.c)
target_link_libraries(reference_driver PRIVATE harness)

if(TARGET device-judge)
  add_executable(compare_judges unit/compare_judges.c unit/drawn_results.c ../harness/execute/stages.c
    ../harness/execute/task_plan.c ../harness/execute/device.c ../harness/execute/device_opencl.c
    ../harness/execute/device_cpu.c ../harness/execute/device_cuda.c)
  target_link_libraries(compare_judges PRIVATE harness)
  nanfuzz_stage_program(compare_judges ${NANFUZZ_HOME}) # for ci/gpu-test
  add_library(broken_stages MODULE unit/broken_stages.c)
  target_link_libraries(broken_stages PRIVATE nanfuzz_flags ${CMAKE_DL_LIBS})
  add_test(NAME judges COMMAND compare_judges $<TARGET_FILE:device-judge> 1500 1)
endif()

# The readers' fuzz harnesses have their own copy of the code, with coverage.
if(NANFUZZ_SANITIZE AND CMAKE_C_COMPILER_ID MATCHES "Clang")
  file(GLOB readers ../harness/base/*.c ../harness/case/*.c ../reference/*.c
    ../reference/*/*.c
    ../harness/runner/translate/*.c)
  list(FILTER readers EXCLUDE REGEX "/main.c$")
  add_executable(fuzz_readers unit/fuzz_readers.c unit/fuzz_ptx.c ${readers} "${PROJECT_BINARY_DIR}/reference/families.c"
    ../harness/cli/project_file.c ../harness/target/kernels.c ../harness/target/c_text.c
    ../harness/finding/known.c ../harness/finding/known_file.c ../harness/finding/traits.c)
  target_include_directories(fuzz_readers PRIVATE $<TARGET_PROPERTY:harness,INCLUDE_DIRECTORIES>)
  target_link_libraries(fuzz_readers PRIVATE nanfuzz_checked jansson yaml xxhash m)
  target_compile_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
  target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
  add_test(NAME readers COMMAND "${PROJECT_SOURCE_DIR}/ci/fuzz-readers" -runs=20000 -seed=1)
endif()

file(GLOB suites CONFIGURE_DEPENDS test_*.py)
if(NANFUZZ_SANITIZE) # the rest spend their time in other programs, or on what these have run
  list(FILTER suites INCLUDE REGEX
    "test_(cli|diff_probe|families|files|known|npy|project|prove|report)")
  set(sanitized --sanitized)
endif()
foreach(source IN LISTS suites)
  get_filename_component(name "${source}" NAME_WE)
  add_test(NAME ${name} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    COMMAND "${NANFUZZ_PYTEST}" "${source}" "--prefix=${PROJECT_BINARY_DIR}"
      "--basetemp=${CMAKE_CURRENT_BINARY_DIR}/tmp-${name}"
      "--build-cache=${CMAKE_CURRENT_BINARY_DIR}/tmp-cache" ${sanitized})
endforeach()
if(NANFUZZ_SANITIZE)
  set_tests_properties(unit/test_generate test_diff_probe test_families_commands test_prove
    PROPERTIES LABELS long)
endif()
