#include "harness/search/suite_shapes.h"

#include "harness/case/suite_slices.h"

int64_t nf_suite_length(int number, bool has_every, bool is_quick) {
  static const int64_t some[] = {1,  2,   3,   4,   5,   8,    17,   31,   32,   33,   64,
                                 65, 127, 128, 257, 513, 1024, 1100, 2049, 4097, 16385};
  static const int64_t longer[] = {1535,  1536,  1537,  2047,   2048,  3072,  4095,
                                   4096,  5000,  8191,  8192,   8193,  16384, 32769,
                                   65535, 65536, 65537, 100003, 262145};
  enum { SOME_UP_TO_EVERY = 18 };
  if (has_every && number < NF_SHORT_SLICE)
    return number + 1;
  number -= has_every ? NF_SHORT_SLICE - SOME_UP_TO_EVERY : 0;
  if (number < NF_COUNT(some))
    return some[number];
  return !is_quick && number < NF_COUNT(some) + NF_COUNT(longer) ? longer[number - NF_COUNT(some)]
                                                                 : 0;
}

typedef enum { CONTIGUOUS, PERMUTED, SLICED, REVERSED, BROADCAST, UNALIGNED, LAYOUTS } layout;

static void lay_out(nf_view *view, layout how) {
  nf_view_make_contiguous(view);
  view->offset = how == UNALIGNED;
  for (int64_t d = 0, stride = 1; d < view->rank; stride *= view->shape[d++]) {
    int64_t *s = &view->strides[d];
    *s = how == PERMUTED                           ? stride
         : how == SLICED                           ? 2 * *s + (view->rank - 1 - d) * *s
         : how == REVERSED && d % 2 == 0           ? -*s
         : how == BROADCAST && d == view->rank / 2 ? 0
                                                   : *s;
  }
}

bool nf_axes_view(int number, nf_view *view) {
  static const int64_t shapes[][4] = {{0}, {37}, {5, 68}, {4, 33, 8}, {3, 2, 5, 4}};
  const int set = number / LAYOUTS + 1, rank = nf_bit_width(set) - 1;
  if (rank < 0 || rank >= NF_COUNT(shapes))
    return false;
  *view = (nf_view){rank, (unsigned)set - (1U << rank)};
  for (int d = 0; d < rank; d++)
    view->shape[d] = shapes[rank][d];
  lay_out(view, (layout)(number % LAYOUTS));
  return true;
}

bool nf_empty_view(int number, int most_rank, nf_view *view) {
  *view = (nf_view){.rank = 1};
  for (int of_rank = 6; number >= of_rank; of_rank *= 6, view->rank++)
    number -= of_rank;
  for (int d = 0; d < view->rank; d++, number /= 6) {
    view->shape[d] = number % 3;
    view->axes |= (unsigned)(number / 3 % 2) << d;
  }
  nf_view_make_contiguous(view);
  return view->rank <= most_rank;
}
