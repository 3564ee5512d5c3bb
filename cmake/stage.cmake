# Places a program in a folder of both the build tree and an installation.
function(nanfuzz_stage_program target folder)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
  install(TARGETS ${target} DESTINATION ${folder})
  add_dependencies(essentials ${target})
endfunction()

# Likewise for files, given relative to `base`. `target` is made to stand for the copies.
function(nanfuzz_stage_files target base folder)
  set(copies "")
  foreach(name IN LISTS ARGN)
    set(copy "${PROJECT_BINARY_DIR}/${folder}/${name}")
    add_custom_command(OUTPUT "${copy}" DEPENDS "${base}/${name}" VERBATIM
      COMMAND "${CMAKE_COMMAND}" -E copy "${base}/${name}" "${copy}")
    get_filename_component(inner "${folder}/${name}" DIRECTORY)
    if(name MATCHES "\\.")
      install(FILES "${base}/${name}" DESTINATION ${inner})
    else() # a script
      install(PROGRAMS "${base}/${name}" DESTINATION ${inner})
    endif()
    list(APPEND copies "${copy}")
  endforeach()
  add_custom_target(${target} ALL DEPENDS ${copies})
  add_dependencies(essentials ${target})
endfunction()
