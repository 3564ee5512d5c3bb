// Top-k, sorts and the k-th value: the outputs of a slice are its best elements, in order.
#ifndef NF_ORDER_H
#define NF_ORDER_H

#include "reference/ranking.h"
#include "reference/rows.h"

nf_ranking nf_ranking_of(const nf_spec *spec, const nf_contract *contract);
nf_row_judge nf_judge_order;

#endif
