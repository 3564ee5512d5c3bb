#include "harness/target/list.h"

nf_testee *nf_catalog_append(nf_catalog *catalog, char *name) {
  catalog->items =
      nf_realloc(catalog->items, (size_t)(catalog->count + 1) * sizeof *catalog->items);
  catalog->items[catalog->count] = (nf_testee){.name = name, .group = catalog->groups};
  return &catalog->items[catalog->count++];
}

void nf_catalog_drop_last(nf_catalog *catalog) {
  nf_testee_free(&catalog->items[--catalog->count]);
}
