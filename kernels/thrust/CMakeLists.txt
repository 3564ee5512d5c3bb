nanfuzz_add_family(thrust SOURCES plugin.cu)
