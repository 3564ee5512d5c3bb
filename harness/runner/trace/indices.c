#include "harness/runner/trace/indices.h"

#include "harness/base/util.h"
#include "harness/runner/trace/loss.h"

enum { MOST_LEVELS = 4, MOST_ANCESTORS = 512 };

static bool is_chosen(const nf_node *n) { return n->effect >= NF_LOADED && n->effect <= NF_JOINED; }

// Whether the node is the right index as loaded or selected, or is computed from that.
static bool uses_right_index(const nf_taint *t, u32 node, int levels) {
  const nf_node *n = &t->nodes[node];
  if (!node || is_chosen(n))
    return node && n->value == (u64)t->q->failure.expected.index && n->value > 1;
  bool any = false;
  for (int i = 0; levels && i < NF_NODE_INPUTS; i++)
    any |= uses_right_index(t, n->in[i], levels - 1);
  return any;
}

typedef struct {
  u32 nodes[MOST_ANCESTORS];
  int count;
} ancestors;

static bool has(const ancestors *a, u32 node) {
  for (int i = 0; i < a->count; i++)
    if (a->nodes[i] == node)
      return true;
  return false;
}

// The nearest come first.
static ancestors ancestors_of(const nf_taint *t, u32 node) {
  ancestors a = {{node}, 1};
  for (int k = 0; k < a.count; k++)
    for (int i = 0; i < NF_NODE_INPUTS && a.count < MOST_ANCESTORS; i++) {
      const u32 in = t->nodes[a.nodes[k]].in[i];
      if (in && t->nodes[in].effect != NF_GIVEN && !has(&a, in))
        a.nodes[a.count++] = in;
    }
  return a;
}

// The latest value that both the index and the element's address were computed from, or 0.
static u32 common_ancestor(const nf_taint *t, u32 index, const u8 *element) {
  const ancestors own = ancestors_of(t, index);
  u32 latest = 0;
  for (u32 k = 1, loads = 0; k < t->count && loads < 64; k++) {
    const nf_node *n = &t->nodes[k];
    if (n->thread != t->nodes[index].thread || n->effect != NF_LOADED ||
        (uintptr_t)element - (uintptr_t)n->at >= n->bytes)
      continue;
    const ancestors address = ancestors_of(t, n->by);
    for (int i = 0; i < address.count; i++)
      latest = address.nodes[i] > latest && has(&own, address.nodes[i]) ? address.nodes[i] : latest;
    loads++;
  }
  return latest;
}

bool nf_find_wrong_index(const nf_taint *t, nf_explanation *explanation) {
  const nf_failure *f = &t->q->failure;
  const long long got = f->got.index, due = f->expected.index;
  if (!t->index.node || !f->expected.has_index || got == due || t->q->position < 0 || !t->q->is_set)
    return false;
  nf_byte at = t->index;
  for (nf_byte before; (before = nf_earlier(t, at, NULL)).node; at = before)
    if (t->nodes[at.node].effect == NF_MOVED && !before.byte &&
        t->nodes[before.node].value == (u64)due)
      break;
  const bool keeps_value = t->of_winner[t->value.node];
  if (t->value.node && !keeps_value)
    return false;
  if (uses_right_index(t, at.node, MOST_LEVELS) && !is_chosen(&t->nodes[at.node]))
    nf_explain_at(explanation, t, at.node, "index", "turned the winner's index, %lld, into %lld",
                  due, got);
  else if (t->nodes[at.node].effect == NF_COMPUTED && t->nodes[at.node].in[0] &&
           common_ancestor(t, at.node, t->frame + t->q->winner) >
               (f->origin < 0 ? 0 : common_ancestor(t, at.node, nf_address_at(t, f->origin))))
    nf_explain_at(explanation, t, at.node, "index", "made %lld the index of %s, where %lld is due",
                  got, nf_name_winner(t).text, due);
  else
    return false;
  explanation->winner_node = keeps_value ? t->value.node : 0;
  return true;
}

bool nf_find_stale_index(const nf_taint *t, nf_explanation *explanation) {
  const int64_t named = t->q->failure.origin;
  for (nf_byte at = t->value; at.node && named >= 0 && named != t->q->position;
       at = nf_earlier(t, at, t->of_winner)) {
    u32 node = 0;
    const nf_byte root = nf_root(t, nf_beaten_at(t, at, &node), t->of_element);
    if (!t->nodes[root.node].at || nf_position_at(t, t->nodes[root.node].at + root.byte) != named)
      continue;
    nf_explain_at(explanation, t, node, "index",
                  "took %s over element %lld, whose index came out all the same",
                  nf_name_winner(t).text, (long long)named);
    explanation->winner_node = nf_earlier(t, at, t->of_winner).node;
    return true;
  }
  return false;
}

bool nf_find_index_source(const nf_taint *t, nf_explanation *explanation) {
  const nf_kind kind = t->q->failure.verdict.kind;
  if (!t->index.node || (kind != NF_INDEX_OUT_OF_RANGE && kind != NF_VALUE_INDEX_MISMATCH &&
                         kind != NF_DUPLICATE_INDEX))
    return false;
  nf_byte at = t->index; // a constant is no thread's, so the first step with a line is named
  for (nf_byte each = at;
       (each = nf_earlier(t, each, NULL)).node && t->nodes[each.node].effect != NF_GIVEN;)
    at = t->nodes[each.node].step->place && t->nodes[each.node].effect != NF_MOVED ? each : at;
  const nf_node *n = &t->nodes[at.node], *root = &t->nodes[nf_root(t, t->index, NULL).node];
  if (root->effect != NF_GIVEN && root->effect != NF_LOADED) // it was right for some element
    return false;
  if (root == n && n->effect == NF_LOADED)
    nf_explain_at(explanation, t, at.node, "intruder",
                  "read the index %lld from memory that no kernel had written",
                  (long long)t->q->failure.got.index);
  else
    nf_explain_at(explanation, t, at.node, "index",
                  "set the index to %lld, and nothing replaced it",
                  (long long)t->q->failure.got.index);
  return true;
}
