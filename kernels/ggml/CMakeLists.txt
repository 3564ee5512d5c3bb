nanfuzz_add_python_family(ggml
  GET "put the folder of libggml.so, such as that of conda-forge's llama.cpp, on LD_LIBRARY_PATH")
