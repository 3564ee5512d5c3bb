nanfuzz_add_python_family(jax GET "pip install jax")
