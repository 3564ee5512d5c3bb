add_executable(nanfuzz-libfuzzer libfuzzer.c)
target_link_libraries(nanfuzz-libfuzzer PRIVATE harness "${libfuzzer_LIBRARY}" ${CMAKE_DL_LIBS})
set_target_properties(nanfuzz-libfuzzer PROPERTIES LINKER_LANGUAGE CXX)
nanfuzz_stage_program(nanfuzz-libfuzzer ${NANFUZZ_HOME})

find_file(NANFUZZ_AFL_RUNTIME afl-compiler-rt.o PATHS /usr/lib/afl /usr/local/lib/afl)
if(NANFUZZ_AFL_RUNTIME)
  add_executable(nanfuzz-afl afl.c)
  target_link_libraries(nanfuzz-afl PRIVATE harness "${NANFUZZ_AFL_RUNTIME}")
  nanfuzz_stage_program(nanfuzz-afl ${NANFUZZ_HOME})

  # afl-fuzz loads this one, so it is built apart from the rest, never under the sanitizers.
  set(sources search/job case/case case/layouts case/limits case/range case/mutate case/recipe
    case/pattern case/pattern_generate case/extra_pattern case/slice_recipe case/slice_recipe_draw
    case/slice_rule case/suite_slices case/draw_layout case/draw_sizes case/named_sizes
    case/arithmetic_inputs case/tensor_rule case/domains base/error base/util)
  list(TRANSFORM sources REPLACE "(.+)" "../harness/\\1.c")
  add_library(afl-mutator MODULE afl_mutator.c ${sources})
  target_include_directories(afl-mutator PRIVATE $<TARGET_PROPERTY:harness,INCLUDE_DIRECTORIES>)
  target_link_libraries(afl-mutator PRIVATE plain_reference xxhash)
  target_link_options(afl-mutator PRIVATE LINKER:--no-undefined)
  set_target_properties(afl-mutator PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${NANFUZZ_BUILD_HOME}")
  install(TARGETS afl-mutator DESTINATION ${NANFUZZ_HOME})
  add_dependencies(essentials afl-mutator)
endif()

# One archive with all that a libFuzzer target needs of nanfuzz.
add_library(nanfuzz_inprocess STATIC inprocess.c
  $<TARGET_OBJECTS:harness> $<TARGET_OBJECTS:reference> $<TARGET_OBJECTS:runner>
  $<TARGET_OBJECTS:ptx_runtime>)
target_link_libraries(nanfuzz_inprocess PRIVATE harness)
set_target_properties(nanfuzz_inprocess PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
install(TARGETS nanfuzz_inprocess DESTINATION lib)
add_dependencies(essentials nanfuzz_inprocess)
