nanfuzz_add_python_family(torch GET "pip install torch")
