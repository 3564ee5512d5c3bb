# A target for each clang whose CUDA wrapper header is installed, and one for the host's library.
# The header needs clang to compile, but no GPU.
find_program(NANFUZZ_CLANGXX clang++)
if(NOT NANFUZZ_CLANGXX)
  return()
endif()
set(modules [[{"name": "plugin"}]])
nanfuzz_begin_family(clang c++ "" "" modules)

file(GLOB wrappers CONFIGURE_DEPENDS "${clang_resources}/include/cuda_wrappers/algorithm"
  /usr/lib/llvm-*/lib/clang/*/include/cuda_wrappers/algorithm)
set(compile "${NANFUZZ_CLANGXX}" -std=c++17 -O2 -fPIC ${nanfuzz_warnings}
  "-I${PROJECT_SOURCE_DIR}/harness/include" -isystem "${NANFUZZ_BUILD_HOME}/include")
set(source "${CMAKE_CURRENT_SOURCE_DIR}/plugin.cpp")
set(objects "")
foreach(wrapper IN LISTS wrappers)
  string(REGEX MATCH "clang/([0-9]+)[0-9.]*/include" found "${wrapper}")
  set(object "${CMAKE_CURRENT_BINARY_DIR}/clang-${CMAKE_MATCH_1}.o")
  if(found AND NOT object IN_LIST objects)
    add_custom_command(OUTPUT "${object}" DEPENDS "${source}" "${wrapper}" dlpack_header VERBATIM
      COMMAND ${compile} "-DWRAPPER=\"${wrapper}\"" "-DMAJOR=\"${CMAKE_MATCH_1}\"" -c "${source}" -o "${object}")
    list(APPEND objects "${object}")
  endif()
endforeach()
add_custom_command(OUTPUT "${built}/plugin.cpu.so" DEPENDS "${source}" ${objects} dlpack_header VERBATIM
  COMMAND ${compile} -shared "${source}" ${objects} -o "${built}/plugin.cpu.so")
add_custom_target(clang_cpu ALL DEPENDS "${built}/plugin.cpu.so")
add_dependencies(essentials clang_cpu)
install(FILES "${built}/plugin.cpu.so" DESTINATION "${folder}")
