nanfuzz_add_family(cublas SOURCES plugin.cu NEEDS_GPU "cuBLAS needs an NVIDIA GPU"
  LIBRARY cublas GET "install cuBLAS 12 or later, from the CUDA Toolkit")
