cmake_minimum_required(VERSION 3.21)
project(nanfuzz VERSION 0.1.0 LANGUAGES C CXX)

set(NANFUZZ_MODULES "" CACHE STRING
  "Bundled CUDA modules to compile now, and not when they are named: FAMILY@cpu;all@gpu")
option(NANFUZZ_GPU "Compile the device's judge for the GPU now, and not on its first run" ON)
option(NANFUZZ_SANITIZE "Build under AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(NANFUZZ_WERROR "Treat warnings as errors" OFF)
option(NANFUZZ_TESTS "Build the tests" OFF)
option(NANFUZZ_PACKAGE "Insist on static libraries, and on their licence notices" OFF)
set(NANFUZZ_CUDA_ARCH "" CACHE STRING "Such as sm_90; by default, that of this machine's GPUs")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree has the layout of an installation, so that nanfuzz finds its parts in either.
set(NANFUZZ_HOME lib/nanfuzz)
set(NANFUZZ_BUILD_HOME "${PROJECT_BINARY_DIR}/${NANFUZZ_HOME}")

include(cmake/dependencies.cmake)
include(cmake/flags.cmake)
include(cmake/stage.cmake)
include(cmake/family.cmake)

# All but the judge that runs on a device, which takes a third of the time to compile.
add_custom_target(essentials)

add_subdirectory(reference)
add_subdirectory(harness)
add_subdirectory(fuzz)
file(GLOB families CONFIGURE_DEPENDS kernels/*/CMakeLists.txt)
foreach(family IN LISTS families)
  get_filename_component(folder "${family}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()

install(DIRECTORY corpus ci/templates DESTINATION share/nanfuzz)
include(cmake/completion.cmake)
include(cmake/notices.cmake)

# `cmake --install --strip` knows only CMake's own targets, and the families' modules are not.
install(CODE "
  if(CMAKE_INSTALL_DO_STRIP)
    set(modules \${CMAKE_INSTALL_MANIFEST_FILES})
    list(FILTER modules INCLUDE REGEX \"/${NANFUZZ_HOME}/targets/[^/]+/[^/]+[.]so$\")
    foreach(module IN LISTS modules)
      execute_process(COMMAND \"${CMAKE_STRIP}\" \"\$ENV{DESTDIR}\${module}\" COMMAND_ERROR_IS_FATAL ANY)
    endforeach()
  endif()")

include(CMakePackageConfigHelpers)
write_basic_package_version_file(nanfuzzConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/nanfuzzConfig.cmake "${PROJECT_BINARY_DIR}/nanfuzzConfigVersion.cmake"
  DESTINATION lib/cmake/nanfuzz)

if(NANFUZZ_TESTS)
  enable_testing()
  add_subdirectory(tests)
  # Never built: this puts their include paths in compile_commands.json, for clang-tidy.
  add_library(for_lint OBJECT EXCLUDE_FROM_ALL examples/cmake/src/rows.c)
  target_include_directories(for_lint PRIVATE examples/cmake/include)
endif()
