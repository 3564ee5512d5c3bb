#include "harness/target/list.h"

nf_target_desc *nf_catalog_append(nf_catalog *catalog, char *name) {
  catalog->items =
      nf_realloc(catalog->items, (size_t)(catalog->count + 1) * sizeof *catalog->items);
  catalog->items[catalog->count] = (nf_target_desc){.name = name, .group = catalog->groups};
  return &catalog->items[catalog->count++];
}

void nf_catalog_drop_last(nf_catalog *catalog) {
  nf_target_free(&catalog->items[--catalog->count]);
}
