nanfuzz_add_python_family(cupy GET "pip install cupy-cuda13x")
