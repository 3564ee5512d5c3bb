// Which bytes of its inputs a step's result is made of.
#ifndef NF_BYTES_H
#define NF_BYTES_H

#include "harness/runner/trace/graph.h"

// Sets `from` for a node whose inputs and value are set, and which is item `item` of a result of
// `items`. A node that does more than rearrange bytes becomes NF_COMPUTED.
void nf_map_move(nf_node *n, int item, int items);
// Sets `from` for a result that is one of the first two inputs, in each packed element.
void nf_map_choice(nf_node *n);

#endif
