nanfuzz_add_family(thrust SOURCES plugin.cu NEEDS_GPU "Thrust's CUDA back end needs an NVIDIA GPU")
