nanfuzz_add_family(cublas SOURCES plugin.cu
  LIBRARY cublas GET "install cuBLAS 12 or later, from the CUDA Toolkit")
