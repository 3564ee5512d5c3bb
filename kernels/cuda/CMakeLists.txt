nanfuzz_add_family(cuda SOURCES plugin.cu)
