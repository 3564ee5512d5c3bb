// A fast way past the parts of a long slice that cannot change the reference's answer.
#ifndef NF_SIEVE_H
#define NF_SIEVE_H

#include "reference/reduce.h"

enum { NF_CHUNK = 64, NF_MOST_CHUNKS = 5 };

// Where the chunks start, ascending, that hold the first and last best number, the first and last
// NaN, and a signalling NaN. Returns how many there are. The slice must be longer than a chunk, and
// subnormals are taken as kept.
int nf_chunks_that_matter(const nf_slice *s, int64_t starts[NF_MOST_CHUNKS]);

#endif
