find_library(cmocka_LIBRARY cmocka REQUIRED)
find_program(NANFUZZ_PYTEST pytest HINTS "${PROJECT_SOURCE_DIR}/.tools/venv/bin" REQUIRED)

file(GLOB units CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS units)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE harness "${cmocka_LIBRARY}")
  add_test(NAME unit/${name} COMMAND ${name})
endforeach()

add_executable(reference_driver unit/reference_driver.c)
target_link_libraries(reference_driver PRIVATE harness)

file(GLOB suites CONFIGURE_DEPENDS test_*.py)
foreach(source IN LISTS suites)
  get_filename_component(name "${source}" NAME_WE)
  add_test(NAME ${name} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    COMMAND "${NANFUZZ_PYTEST}" "${source}" "--prefix=${PROJECT_BINARY_DIR}"
      "--basetemp=${CMAKE_CURRENT_BINARY_DIR}/tmp-${name}")
endforeach()
