# The tour needs only these, which take seconds to compile.
set(historic historic.cu torch-nan clang-min arrayfire-index)
nanfuzz_add_family(faults SOURCES plugin.cu APART ${historic})
nanfuzz_add_family(fixed SOURCES plugin.cu APART ${historic} DEFINES -DFIXED=1)
