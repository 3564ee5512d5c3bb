# A target for each clang whose CUDA wrapper header is installed, and one for the host's library.
# The header needs clang to compile, but no GPU.
nanfuzz_begin_family(clang c++ "" "")
_nanfuzz_note(cuda "clang's wrapper header is run on the CPU; use --device cpu")
_nanfuzz_note(cpu "nanfuzz was built without clang++; install it, and build again")
find_program(NANFUZZ_CLANGXX clang++)
if(NOT NANFUZZ_CLANGXX)
  return()
endif()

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
add_custom_command(OUTPUT "${built}/cpu.so" DEPENDS "${source}" ${objects} dlpack_header VERBATIM
  COMMAND ${compile} -shared "${source}" ${objects} -o "${built}/cpu.so")
add_custom_target(clang_cpu ALL DEPENDS "${built}/cpu.so")
add_dependencies(cpu_only clang_cpu)
install(FILES "${built}/cpu.so" DESTINATION "${folder}")
