#include "reference/evaluation.h"

nf_number nf_number_of(const nf_format *f, nf_bits x) {
  if (!f->is_integer)
    return (nf_number){nf_to_double(f, x)};
  return (nf_number){.whole = (int64_t)(nf_is_negative(f, x) ? x | ~nf_all_bits(f) : x)};
}

nf_bits nf_bits_of(const nf_format *f, nf_number x) {
  return f->is_integer ? (nf_bits)x.whole & nf_all_bits(f) : nf_nearest(f, x.real);
}

void nf_load_numbers(const nf_format *f, const void *elements, int64_t count, nf_number *numbers) {
  if (f->size == 8)
    memcpy(numbers, elements, (size_t)count * sizeof *numbers);
  else if (f == &nf_formats[NF_F32])
    for (int64_t i = 0; i < count; i++)
      numbers[i].real = ((const float *)elements)[i];
  else
    for (int64_t i = 0; i < count; i++)
      numbers[i] = nf_number_of(f, nf_load(f->size, elements, i));
}

void nf_store_numbers(const nf_format *f, const nf_number *numbers, int64_t count, void *elements) {
  if (f->size == 8)
    memcpy(elements, numbers, (size_t)count * sizeof *numbers);
  else if (f == &nf_formats[NF_F32])
    for (int64_t i = 0; i < count; i++)
      ((float *)elements)[i] = (float)numbers[i].real;
  else
    for (int64_t i = 0; i < count; i++)
      nf_store(f->size, elements, i, nf_bits_of(f, numbers[i]));
}
