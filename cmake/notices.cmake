# Installs nanfuzz's licence, and those of the code that is linked into it or copied with it. Each
# of these is taken from the package that the code came from.
set(documents share/doc/nanfuzz)
install(FILES LICENSE DESTINATION ${documents})

# The first file that one of the patterns finds, unless NANFUZZ_NOTICE_<name> names another.
function(nanfuzz_install_notice name)
  set(found "")
  foreach(pattern IN LISTS NANFUZZ_NOTICE_${name} ARGN)
    if(NOT found)
      file(GLOB found "${pattern}")
    endif()
  endforeach()
  if(NOT found AND NANFUZZ_PACKAGE)
    message(FATAL_ERROR "A package needs the licence of ${name}; give -DNANFUZZ_NOTICE_${name}=FILE")
  elseif(found)
    list(GET found 0 notice)
    file(REAL_PATH "${notice}" notice)
    install(FILES "${notice}" DESTINATION ${documents}/notices RENAME ${name}.txt)
  endif()
endfunction()

nanfuzz_install_notice(jansson /usr/share/doc/libjansson-dev/copyright)
nanfuzz_install_notice(xxhash /usr/share/doc/libxxhash-dev/copyright)
nanfuzz_install_notice(yaml /usr/share/doc/libyaml-dev/copyright)
nanfuzz_install_notice(zlib /usr/share/doc/libminizip-dev/copyright)
nanfuzz_install_notice(cadical /usr/share/doc/libcadical-dev/copyright)
nanfuzz_install_notice(dlpack /usr/share/doc/libdlpack-dev/copyright)
# libFuzzer, and the headers that the family `clang` tests.
nanfuzz_install_notice(llvm /usr/share/doc/libclang-rt-*-dev/copyright
  /usr/share/doc/libclang-common-*-dev/copyright)
if(TARGET nanfuzz-afl)
  nanfuzz_install_notice(afl /usr/share/doc/afl++/copyright)
endif()
if(nanfuzz_nvcc) # its static runtime, CUB and Thrust
  nanfuzz_install_notice(cuda "${nanfuzz_toolkit}/EULA.txt"
    "${nanfuzz_toolkit}/dist-info/nvidia_cuda_runtime-*/licenses/License.txt"
    "${nanfuzz_toolkit}/../../nvidia_cuda_runtime-*.dist-info/licenses/License.txt"
    /usr/share/doc/nvidia-cuda-dev/copyright)
endif()
