nanfuzz_add_family(cuda SOURCES plugin.cu
  NEEDS_GPU "these are NVIDIA's own instructions, so they need a GPU")
