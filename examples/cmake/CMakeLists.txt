cmake_minimum_required(VERSION 3.21)
project(rows C)

# nanfuzz compiles each target itself, with the include paths and macros that it finds here.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_library(rows src/rows.c)
target_include_directories(rows PUBLIC include)

include(CTest)
if(BUILD_TESTING)
  find_package(nanfuzz REQUIRED)
  foreach(target argmax cummax) # of nanfuzz.yaml
    add_test(NAME ${target} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
      COMMAND nanfuzz::nanfuzz fuzz ${target} --cases 2000 --seed 1 --stop-on-first
        --out "${PROJECT_BINARY_DIR}/nanfuzz-out")
  endforeach()
endif()
