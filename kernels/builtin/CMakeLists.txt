nanfuzz_add_family(builtin SOURCES plugin.cu)
