nanfuzz_add_python_family(opencv GET "pip install opencv-python-headless")
