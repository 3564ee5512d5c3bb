nanfuzz_add_family(cudnn SOURCES plugin.cu
  LIBRARY cudnn GET "install cuDNN 9 (libcudnn9-dev-cuda-13, from NVIDIA)")
