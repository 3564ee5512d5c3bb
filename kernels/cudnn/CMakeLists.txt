nanfuzz_add_family(cudnn SOURCES plugin.cu NEEDS_GPU "cuDNN needs an NVIDIA GPU"
  LIBRARY cudnn GET "install cuDNN 9 (libcudnn9-dev-cuda-13, from NVIDIA)")
