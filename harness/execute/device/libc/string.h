// All of the C library that the shared sources use on the device.
#include <stddef.h>

#define memcpy __builtin_memcpy
