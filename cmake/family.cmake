# A family is the bundled targets NAME/..., made from the current folder.
#
# nanfuzz_add_family(NAME SOURCES file.cu... [DEFINES -DX...] [NEEDS_NVCC | LIBRARY name GET how])
#   builds a CUDA plug-in for a GPU, for the PTX runner and for the source runner. One that needs
#   nvcc is left out of the last, and one with a library needs a GPU. A note says why one is missing.
# nanfuzz_add_python_family(NAME GET how)
#   takes targets.py, and the files beside it.
# nanfuzz_begin_family(NAME LANGUAGE GET LDFLAGS)
#   is for one that builds its own cpu.so. It sets `folder` and `built`.
macro(nanfuzz_begin_family name language get ldflags)
  set(folder "${NANFUZZ_HOME}/targets/${name}")
  set(built "${PROJECT_BINARY_DIR}/${folder}")
  file(WRITE "${built}/family.json"
    "{\"format\": 1, \"language\": \"${language}\", \"get\": \"${get}\", \"ldflags\": \"${ldflags}\"}")
  install(FILES "${built}/family.json" DESTINATION "${folder}")
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cuh *.py *.json)
  nanfuzz_stage_files(${name}_files "${CMAKE_CURRENT_SOURCE_DIR}" "${folder}" ${headers})
endmacro()

function(nanfuzz_add_python_family name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" GET "")
  nanfuzz_begin_family(${name} python "${arg_GET}" "")
endfunction()

function(nanfuzz_add_family name)
  cmake_parse_arguments(PARSE_ARGV 1 arg NEEDS_NVCC "LIBRARY;GET" "SOURCES;DEFINES")
  set(options ${arg_DEFINES} "-I${PROJECT_SOURCE_DIR}/harness/include"
    -isystem "${NANFUZZ_BUILD_HOME}/include")
  set(libraries "")
  if(arg_LIBRARY AND nanfuzz_nvcc)
    find_library(${name}_LIBRARY ${arg_LIBRARY} HINTS "${nanfuzz_toolkit}/lib64")
    find_path(${name}_INCLUDE ${arg_LIBRARY}.h HINTS "${nanfuzz_toolkit}/include")
    get_filename_component(place "${${name}_LIBRARY}" DIRECTORY)
    set(libraries "-L${place}" -l${arg_LIBRARY} "-Xlinker=-rpath=${place}")
    list(APPEND options "-I${${name}_INCLUDE}")
  endif()
  list(TRANSFORM arg_LIBRARY PREPEND -l OUTPUT_VARIABLE ldflags)
  nanfuzz_begin_family(${name} cuda "${arg_GET}" "${ldflags}")
  list(TRANSFORM arg_SOURCES PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
  set(inputs ${headers} "${PROJECT_SOURCE_DIR}/harness/include/nanfuzz/target.h" dlpack_header)

  set(no_nvcc "nanfuzz was built without the CUDA Toolkit; `ci/setup` installs it")
  if(arg_LIBRARY)
    _nanfuzz_note(cpu "${arg_LIBRARY} needs an NVIDIA GPU")
    _nanfuzz_note(ptx "${arg_LIBRARY} needs an NVIDIA GPU")
  elseif(arg_NEEDS_NVCC)
    _nanfuzz_note(cpu "the source runner does not model it; the PTX runner does, and needs nvcc")
  else()
    _nanfuzz_cpu_module()
  endif()
  if(NOT arg_LIBRARY AND nanfuzz_nvcc)
    _nanfuzz_note(ptx "its module is not built yet; `fuzz/run ${name}` or `cmake --build build --target ${name}_ptx` does that")
    _nanfuzz_ptx_module()
  elseif(NOT arg_LIBRARY)
    _nanfuzz_note(ptx "${no_nvcc}")
    file(REMOVE "${built}/ptx.so")
    add_custom_target(${name}_ptx)
  endif()
  if(NOT nanfuzz_nvcc)
    _nanfuzz_note(cuda "${no_nvcc}")
    file(REMOVE "${built}/cuda.so")
  elseif(NOT NANFUZZ_GPU AND NOT arg_LIBRARY) # nvcc sees its source anyway, for the PTX runner
    _nanfuzz_note(cuda "nanfuzz was built with NANFUZZ_GPU off")
    file(REMOVE "${built}/cuda.so")
  elseif(arg_LIBRARY AND NOT (${name}_LIBRARY AND ${name}_INCLUDE))
    _nanfuzz_note(cuda "nanfuzz was built without ${arg_LIBRARY}; ${arg_GET}, and build again")
  else()
    _nanfuzz_note(cuda "its GPU module is not built yet; run `cmake --build --preset release`")
    _nanfuzz_cuda_module()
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
  list(APPEND runner_headers "${PROJECT_SOURCE_DIR}/harness/runner/build"
    "${PROJECT_SOURCE_DIR}/harness/runner/nans.s" "${PROJECT_SOURCE_DIR}/harness/runner/nvcc-options")
  # UBSan would double the time that these take to compile.
  add_custom_command(OUTPUT "${built}/cpu.so" VERBATIM
    COMMENT "Building ${name} for the source runner"
    DEPENDS ${arg_SOURCES} ${inputs} ${runner_headers} runner_files rewrite
    COMMAND "${NANFUZZ_BUILD_HOME}/runner/build" --with "${CMAKE_CXX_COMPILER}" -shared
      ${nanfuzz_warnings} ${coverage} ${nanfuzz_sanitizers} -fno-sanitize=undefined ${options}
      ${arg_SOURCES} -o "${built}/cpu.so")
  add_custom_target(${name}_cpu ALL DEPENDS "${built}/cpu.so")
  add_dependencies(cpu_only ${name}_cpu)
  install(FILES "${built}/cpu.so" DESTINATION "${folder}")
endmacro()

macro(_nanfuzz_ptx_module)
  file(GLOB_RECURSE runner_files "${PROJECT_SOURCE_DIR}/harness/runner/ptx/*.h"
    "${PROJECT_SOURCE_DIR}/harness/runner/ptx/cudart/*" "${PROJECT_SOURCE_DIR}/harness/runner/ptx/build")
  add_custom_command(OUTPUT "${built}/ptx.so" VERBATIM COMMAND_EXPAND_LISTS
    COMMENT "Building ${name} for the PTX runner"
    DEPENDS ${arg_SOURCES} ${inputs} ${runner_files} runner_files translate
    COMMAND "${NANFUZZ_BUILD_HOME}/runner/ptx/build" --nvcc "${nanfuzz_nvcc}"
      --with "${CMAKE_C_COMPILER}" -shared -std=c++17 -O2 -fsanitize-coverage=trace-pc
      $<$<BOOL:${NANFUZZ_WERROR}>:-Werror=all-warnings> ${options} ${arg_SOURCES} -o "${built}/ptx.so")
  add_custom_target(${name}_ptx ALL DEPENDS "${built}/ptx.so")
  install(FILES "${built}/ptx.so" DESTINATION "${folder}" OPTIONAL)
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
    COMMAND "${nanfuzz_nvcc}" ${nanfuzz_arch_flags} -shared ${objects} ${libraries} -o "${built}/cuda.so")
  add_custom_target(${name}_cuda ALL DEPENDS "${built}/cuda.so")
  add_dependencies(for_gpus ${name}_cuda)
  install(FILES "${built}/cuda.so" DESTINATION "${folder}")
endmacro()
