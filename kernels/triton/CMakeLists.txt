nanfuzz_add_python_family(triton GET "pip install torch triton")
