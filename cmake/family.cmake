# nanfuzz_add_family(NAME SOURCES file.cu... [DEFINES -DX...] [NEEDS_GPU reason])
#
# Builds the CUDA plug-in in the current folder as the bundled targets NAME/..., once with nvcc
# and once for the CPU runner. Where one of the two cannot be built, a note says why.
function(nanfuzz_add_family name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" NEEDS_GPU "SOURCES;DEFINES")
  set(folder "${NANFUZZ_HOME}/targets/${name}")
  set(built "${PROJECT_BINARY_DIR}/${folder}")
  set(options ${arg_DEFINES} "-I${PROJECT_SOURCE_DIR}/harness/include"
    -isystem "${NANFUZZ_BUILD_HOME}/include")
  list(TRANSFORM arg_SOURCES PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cuh)
  nanfuzz_stage_files(${name}_headers "${CMAKE_CURRENT_SOURCE_DIR}" "${folder}" ${headers})
  set(inputs ${headers} "${PROJECT_SOURCE_DIR}/harness/include/nanfuzz/target.h" dlpack_header)

  if(arg_NEEDS_GPU)
    _nanfuzz_note(cpu "${arg_NEEDS_GPU}")
  else()
    _nanfuzz_cpu_module()
  endif()
  if(nanfuzz_nvcc)
    _nanfuzz_note(cuda "its GPU module is not built yet; run `cmake --build --preset release`")
    _nanfuzz_cuda_module()
  else()
    _nanfuzz_note(cuda "nanfuzz was built without the CUDA Toolkit; `ci/setup --cuda` installs it")
    file(REMOVE "${built}/cuda.so")
  endif()
endfunction()

macro(_nanfuzz_note kind text)
  file(WRITE "${built}/${kind}.missing" "${text}")
  install(FILES "${built}/${kind}.missing" DESTINATION "${folder}")
endmacro()

macro(_nanfuzz_cpu_module)
  set(coverage -fsanitize-coverage=trace-pc)
  if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    set(coverage ${nanfuzz_clang_coverage})
  endif()
  file(GLOB_RECURSE runner_headers "${PROJECT_SOURCE_DIR}/harness/runner/include/*")
  add_custom_command(OUTPUT "${built}/cpu.so" VERBATIM
    COMMENT "Building ${name} for the CPU runner"
    DEPENDS ${arg_SOURCES} ${inputs} ${runner_headers} runner_files rewrite
    COMMAND "${NANFUZZ_BUILD_HOME}/runner/build" --with "${CMAKE_CXX_COMPILER}" -shared
      ${nanfuzz_warnings} ${coverage} ${nanfuzz_sanitizers} ${options} ${arg_SOURCES}
      -o "${built}/cpu.so")
  add_custom_target(${name}_cpu ALL DEPENDS "${built}/cpu.so")
  add_dependencies(cpu_only ${name}_cpu)
  install(FILES "${built}/cpu.so" DESTINATION "${folder}")
endmacro()

macro(_nanfuzz_cuda_module)
  set(objects "")
  foreach(source IN LISTS arg_SOURCES)
    get_filename_component(stem "${source}" NAME_WE)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${name}-${stem}.o")
    add_custom_command(OUTPUT "${object}" DEPENDS "${source}" ${inputs} VERBATIM
      COMMENT "Building ${name}/${stem} for the GPU"
      COMMAND "${nanfuzz_nvcc}" -std=c++17 -O2 ${nanfuzz_arch_flags} -Xcompiler=-fPIC
        $<$<BOOL:${NANFUZZ_WERROR}>:-Werror=all-warnings> ${options} -c "${source}" -o "${object}"
      COMMAND_EXPAND_LISTS)
    list(APPEND objects "${object}")
  endforeach()
  add_custom_command(OUTPUT "${built}/cuda.so" DEPENDS ${objects} VERBATIM
    COMMENT "Linking ${name} for the GPU"
    COMMAND "${nanfuzz_nvcc}" ${nanfuzz_arch_flags} -shared ${objects} -o "${built}/cuda.so")
  add_custom_target(${name}_cuda ALL DEPENDS "${built}/cuda.so")
  install(FILES "${built}/cuda.so" DESTINATION "${folder}")
endmacro()
