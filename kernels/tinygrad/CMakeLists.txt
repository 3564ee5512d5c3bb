nanfuzz_add_python_family(tinygrad GET "pip install tinygrad")
