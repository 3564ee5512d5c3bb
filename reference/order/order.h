// Top-k, sorts and the k-th value: the outputs of a slice are its best elements, in order.
#ifndef NF_ORDER_H
#define NF_ORDER_H

#include "reference/rows.h"

enum { NF_TOPK, NF_SORT, NF_KTH };
enum { NF_K };
// The rules, and the words of the first.
enum { NF_NAN_ORDER, NF_STABLE, NF_SORTED, NF_TOPK_END, NF_SORT_ORDER };
enum {
  NF_AS_NAN_RULE,
  NF_NAN_GREATEST,
  NF_NAN_LEAST,
  NF_NAN_LAST,
  NF_NAN_BY_SIGN,
  NF_NAN_ANYWHERE
};

int nf_order_variant(const nf_spec *spec);
int nf_order_setting(const nf_contract *contract, int rule);
nf_row_judge nf_judge_order;

#endif
