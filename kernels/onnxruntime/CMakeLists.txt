nanfuzz_add_python_family(onnxruntime GET "pip install onnx onnxruntime")
