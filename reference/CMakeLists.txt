# Each folder is a family, and defines nf_FOLDER_family. The reductions come first.
file(GLOB nanfuzz_reference CONFIGURE_DEPENDS *.c */*.c)
file(GLOB families CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*.c)
list(TRANSFORM families REPLACE "/.*" "")
list(PREPEND families reduce)
list(REMOVE_DUPLICATES families)
list(TRANSFORM families REPLACE "(.+)" "nf_\\1_family")
list(JOIN families ", " names)
list(JOIN families ", &" addresses)
file(CONFIGURE OUTPUT families.c CONTENT "#include \"reference/op.h\"
extern const nf_family ${names};
const nf_family *const nf_families[] = {&${addresses}, 0};
")
list(APPEND nanfuzz_reference "${CMAKE_CURRENT_BINARY_DIR}/families.c")

add_library(reference STATIC ${nanfuzz_reference})
target_link_libraries(reference PUBLIC nanfuzz_checked m)

# For the modules that other programs load, which are never under the sanitizers.
add_library(plain_reference STATIC ${nanfuzz_reference})
target_link_libraries(plain_reference PUBLIC nanfuzz_flags m)
target_compile_options(plain_reference PRIVATE -fPIC -fvisibility=hidden)
