# A file for each dtype, since each takes a while to compile.
nanfuzz_add_family(cub SOURCES plugin.cu f32.cu f64.cu f16.cu bf16.cu others.cu)
