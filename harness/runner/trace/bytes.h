// Which bytes of its inputs a step's result is made of.
#ifndef NF_BYTES_H
#define NF_BYTES_H

#include "harness/runner/trace/graph.h"

// For a node whose inputs and value are set, and which is item `item` of a result of `items`. One
// that is no mere rearrangement becomes NF_COMPUTED.
void nf_map_move(nf_node *n, int item, int items);
// The result is one of the first two inputs, in each lane.
void nf_map_choice(nf_node *n);

#endif
