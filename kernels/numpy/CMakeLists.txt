nanfuzz_add_python_family(numpy GET "pip install numpy")
