add_executable(nanfuzz-libfuzzer libfuzzer.c)
target_link_libraries(nanfuzz-libfuzzer PRIVATE harness "${libfuzzer_LIBRARY}" ${CMAKE_DL_LIBS})
set_target_properties(nanfuzz-libfuzzer PROPERTIES LINKER_LANGUAGE CXX)
nanfuzz_stage_program(nanfuzz-libfuzzer ${NANFUZZ_HOME})
