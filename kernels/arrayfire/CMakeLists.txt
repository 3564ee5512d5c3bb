nanfuzz_add_python_family(arrayfire GET "put the folder of libaf.so.3 on LD_LIBRARY_PATH")
