add_library(reference STATIC contract.c dtype.c reduce.c verdict.c view.c)
target_link_libraries(reference PUBLIC nanfuzz_checked m)
