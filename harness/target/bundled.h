// The bundled targets. A family is a folder of lib/nanfuzz/targets, which holds its sources and a
// family.json from cmake/family.cmake. Its modules are compiled when they are first named, and then
// cached, unless they were built with nanfuzz.
#ifndef NF_BUNDLED_H
#define NF_BUNDLED_H

#include "harness/target/catalog.h"

bool nf_add_family(nf_catalog *catalog, nf_target_desc *asked, nf_error *error);
// Sets a bundled target's module to one that is built already for its device, if there is one.
// Otherwise the module is a path to compile it to, or empty on failure.
bool nf_find_built_module(nf_catalog *catalog, nf_target_desc *target, nf_error *error);

#endif
