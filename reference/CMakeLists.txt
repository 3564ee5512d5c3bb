add_library(reference STATIC contract.c dtype.c reduce.c sieve.c verdict.c view.c)
target_link_libraries(reference PUBLIC nanfuzz_checked m)
