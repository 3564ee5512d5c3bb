# A family is the bundled targets NAME/..., made from the current folder. Its sources are installed
# with a family.json, from which nanfuzz compiles a module when it is first named. The families in
# NANFUZZ_MODULES are compiled here instead, to MODULE.cpu.so and MODULE.gpu.so.
#
# nanfuzz_add_family(NAME SOURCES file.cu... [DEFINES -DX...] [APART file.cu target...]
#                    [LIBRARY name GET how])
#   is for CUDA. APART makes a second module, which lists those targets. A library needs a GPU.
# nanfuzz_add_python_family(NAME GET how)
#   takes targets.py, and the files beside it.
# nanfuzz_begin_family(NAME LANGUAGE GET LIBRARY MODULES)
#   is for one that builds its own module. It sets `folder` and `built`.
macro(nanfuzz_begin_family name language get library modules)
  set(folder "${NANFUZZ_HOME}/targets/${name}")
  set(built "${PROJECT_BINARY_DIR}/${folder}")
  file(WRITE "${built}/family.json" "{\"format\": 1, \"language\": \"${language}\", \"get\": \"${get}\", "
    "\"library\": \"${library}\", \"modules\": [" ${${modules}} "]}")
  install(FILES "${built}/family.json" DESTINATION "${folder}")
  file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cu *.cuh *.py *.json)
  nanfuzz_stage_files(${name}_files "${CMAKE_CURRENT_SOURCE_DIR}" "${folder}" ${files})
endmacro()

function(nanfuzz_add_python_family name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" GET "")
  set(modules [[{"name": "targets"}]])
  nanfuzz_begin_family(${name} python "${arg_GET}" "" modules)
endfunction()

# Appends a module's JSON to `modules`. It is named after its first source.
function(_nanfuzz_describe_module sources targets)
  list(GET sources 0 first)
  get_filename_component(stem "${first}" NAME_WE)
  list(APPEND sources ${arg_DEFINES})
  list(JOIN sources [[", "]] inputs)
  list(TRANSFORM targets REPLACE "(.+)" [["\1": true]])
  list(JOIN targets ", " targets)
  if(modules)
    string(APPEND modules ", ")
  endif()
  set(modules "${modules}{\"name\": \"${stem}\", \"inputs\": [\"${inputs}\"], \"targets\": {${targets}}}" PARENT_SCOPE)
endfunction()

function(nanfuzz_add_family name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LIBRARY;GET" "SOURCES;DEFINES;APART")
  set(modules "")
  if(arg_APART)
    list(POP_FRONT arg_APART apart)
    _nanfuzz_describe_module("${apart}" "${arg_APART}")
  endif()
  _nanfuzz_describe_module("${arg_SOURCES}" "")
  nanfuzz_begin_family(${name} cuda "${arg_GET}" "${arg_LIBRARY}" modules)
  _nanfuzz_prebuild(${apart})
  _nanfuzz_prebuild(${arg_SOURCES})
endfunction()

function(_nanfuzz_prebuild)
  if(NOT ARGN)
    return()
  endif()
  get_filename_component(stem "${ARGV0}" NAME_WE)
  set(module "${built}/${stem}")
  list(TRANSFORM ARGN PREPEND "${built}/" OUTPUT_VARIABLE sources)
  list(TRANSFORM files PREPEND "${built}/" OUTPUT_VARIABLE inputs)
  list(APPEND inputs ${name}_files public_header dlpack_header "${NANFUZZ_BUILD_HOME}/include/nanfuzz/target.h")
  set(options -std=c++17 -O2 ${arg_DEFINES} -isystem "${NANFUZZ_BUILD_HOME}/include"
    $<$<BOOL:${NANFUZZ_WERROR}>:-Werror=all-warnings>)
  if(arg_LIBRARY AND nanfuzz_nvcc)
    find_library(${name}_LIBRARY ${arg_LIBRARY} HINTS "${nanfuzz_toolkit}/lib64")
    find_path(${name}_INCLUDE ${arg_LIBRARY}.h HINTS "${nanfuzz_toolkit}/include")
    get_filename_component(place "${${name}_LIBRARY}" DIRECTORY)
    list(APPEND options "-I${${name}_INCLUDE}" "-L${place}" -l${arg_LIBRARY} "-Xlinker=-rpath=${place}")
  endif()

  file(GLOB_RECURSE runner "${PROJECT_SOURCE_DIR}/harness/runner/runtime/*.h"
    "${PROJECT_SOURCE_DIR}/harness/runner/cudart/*" "${PROJECT_SOURCE_DIR}/harness/runner/build")
  set(cpu_needs ${runner} runner_files translate)
  set(cpu_command "${NANFUZZ_BUILD_HOME}/runner/build" --nvcc "${nanfuzz_nvcc}"
    --with "${CMAKE_C_COMPILER}" -fsanitize-coverage=trace-pc)
  set(gpu_command "${nanfuzz_nvcc}" ${nanfuzz_arch_flags} -Xcompiler=-fPIC --threads=0)
  set(cpu_is_possible "${nanfuzz_nvcc}")
  set(gpu_is_possible "${nanfuzz_nvcc}")
  if(arg_LIBRARY)
    set(cpu_is_possible "")
  endif()
  if(arg_LIBRARY AND NOT (${name}_LIBRARY AND ${name}_INCLUDE))
    set(gpu_is_possible "")
  endif()
  foreach(device cpu gpu)
    set(output "${module}.${device}.so")
    if(NOT ${device}_is_possible OR
        NOT ("${name}@${device}" IN_LIST NANFUZZ_MODULES OR "all@${device}" IN_LIST NANFUZZ_MODULES))
      file(REMOVE "${output}") # it would not be kept up to date
      continue()
    endif()
    add_custom_command(OUTPUT "${output}" DEPENDS ${inputs} ${${device}_needs} VERBATIM COMMAND_EXPAND_LISTS
      COMMENT "Compiling ${name}/${stem} for the ${device}"
      COMMAND ${${device}_command} -shared ${sources} ${options} -o "${output}")
    add_custom_target(${name}_${stem}_${device} ALL DEPENDS "${output}")
    add_dependencies(essentials ${name}_${stem}_${device})
    install(FILES "${output}" DESTINATION "${folder}")
  endforeach()
endfunction()
