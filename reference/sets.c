#include "reference/sets.h"

#include "reference/verdict.h"

nf_bits nf_before_ceiling(const nf_slice *pair, const nf_bits *got) {
  nf_expected e = NF_NOTHING_TAKEN;
  nf_reduce_step(pair, &e, 0, pair->length);
  e = nf_reduce_finish(pair, e);
  if (got && (e.by == NF_BY_SILENCE || e.by == NF_BY_SIGNALLING) &&
      nf_stands_for(pair, *got, nf_element(pair, 1)))
    return nf_element(pair, 1);
  if (got && e.by == NF_BY_EXTREME && nf_judge(pair, &e, (nf_result){*got}).kind == NF_PASS)
    return *got;
  return e.has_value ? e.value : nf_element(pair, 0);
}
