// A fast way past the elements of a long slice that cannot change the reference's answer.
#ifndef NF_SIEVE_H
#define NF_SIEVE_H

#include "reference/slice.h"

enum { NF_CHUNK = 32, NF_BLOCK = 4096, NF_MOST_PLACES = 5 };

// The positions, ascending, of the first and last best number, the first and last NaN, and a
// signalling NaN. Returns how many there are. The slice must be of floats and no shorter than a
// chunk, and subnormals are taken as kept.
int nf_places_that_matter(const nf_slice *s, int64_t places[NF_MOST_PLACES]);

#endif
