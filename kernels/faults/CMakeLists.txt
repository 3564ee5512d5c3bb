nanfuzz_add_family(faults SOURCES plugin.cu)
nanfuzz_add_family(fixed SOURCES plugin.cu DEFINES -DFIXED=1)
