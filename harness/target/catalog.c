#include "harness/target/catalog.h"

#include "harness/base/files.h"
#include "harness/base/util.h"
#include "harness/base/work_folder.h"

nf_target_desc *nf_catalog_append(nf_catalog *catalog, const nf_target_desc *target) {
  nf_target_desc *added = nf_target_copy(target);
  added->group = catalog->groups;
  catalog->items =
      nf_realloc(catalog->items, (size_t)(catalog->count + 1) * sizeof(nf_target_desc *));
  return catalog->items[catalog->count++] = added;
}

void nf_catalog_drop_last(nf_catalog *catalog) { nf_target_free(catalog->items[--catalog->count]); }

const char *nf_catalog_work(nf_catalog *catalog, nf_error *error) {
  return catalog->work = catalog->work ? catalog->work : nf_make_work_folder(error);
}

char *nf_catalog_new_path(nf_catalog *catalog, const char *ending, nf_error *error) {
  return nf_catalog_work(catalog, error)
             ? nf_sprintf("%s/%d.%s", catalog->work, catalog->modules++, ending)
             : NULL;
}

void nf_catalog_free(nf_catalog *catalog) {
  while (catalog->count)
    nf_catalog_drop_last(catalog);
  for (int i = 0; i < catalog->side_count; i++)
    nf_target_free(catalog->sides[i]);
  free(catalog->sides);
  if (catalog->work)
    nf_remove_tree(catalog->work);
  free(catalog->work);
  free(catalog->why_left_out);
  free(catalog->items);
  json_decref(catalog->gpus);
  json_decref(catalog->opencl_devices);
}
