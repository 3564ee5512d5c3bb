# find_package(nanfuzz) gives nanfuzz::target, the headers for a plug-in, and nanfuzz::nanfuzz,
# the command.
get_filename_component(_nanfuzz_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
if(NOT TARGET nanfuzz::target)
  add_library(nanfuzz::target INTERFACE IMPORTED)
  set_target_properties(nanfuzz::target PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_nanfuzz_prefix}/lib/nanfuzz/include")
  add_executable(nanfuzz::nanfuzz IMPORTED)
  set_target_properties(nanfuzz::nanfuzz PROPERTIES IMPORTED_LOCATION "${_nanfuzz_prefix}/bin/nanfuzz")
endif()
unset(_nanfuzz_prefix)
