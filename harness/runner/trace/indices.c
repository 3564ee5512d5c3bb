#include "harness/runner/trace/indices.h"

#include "harness/base/util.h"
#include "harness/runner/trace/loss.h"

enum { MOST_LEVELS = 4, MOST_ANCESTORS = 512 };

static bool is_chosen(const nf_node *n) { return n->effect >= NF_LOADED && n->effect <= NF_JOINED; }

// Whether arithmetic made the node of the right index, as some choice had delivered it.
static bool spoils(const nf_taint *c, u32 node, int levels) {
  const nf_node *n = &c->nodes[node];
  if (!node || is_chosen(n))
    return node && n->value == (u64)c->q->failure.expected.index && n->value > 1;
  bool any = false;
  for (int i = 0; levels && i < NF_NODE_INPUTS; i++)
    any |= spoils(c, n->in[i], levels - 1);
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
static ancestors ancestors_of(const nf_taint *c, u32 node) {
  ancestors a = {{node}, 1};
  for (int k = 0; k < a.count; k++)
    for (int i = 0; i < NF_NODE_INPUTS && a.count < MOST_ANCESTORS; i++) {
      const u32 in = c->nodes[a.nodes[k]].in[i];
      if (in && c->nodes[in].effect != NF_GIVEN && !has(&a, in))
        a.nodes[a.count++] = in;
    }
  return a;
}

// An index is made of what its element's address was. This is the latest value that the two share.
static u32 kinship(const nf_taint *c, u32 index, const u8 *element) {
  const ancestors own = ancestors_of(c, index);
  u32 latest = 0;
  for (u32 k = 1, loads = 0; k < c->count && loads < 64; k++) {
    const nf_node *n = &c->nodes[k];
    if (n->thread != c->nodes[index].thread || n->effect != NF_LOADED ||
        (uintptr_t)element - (uintptr_t)n->at >= n->bytes)
      continue;
    const ancestors address = ancestors_of(c, n->by);
    for (int i = 0; i < address.count; i++)
      latest = address.nodes[i] > latest && has(&own, address.nodes[i]) ? address.nodes[i] : latest;
    loads++;
  }
  return latest;
}

bool nf_find_wrong_index(const nf_taint *c, nf_explanation *explanation) {
  const nf_failure *f = &c->q->failure;
  const long long got = f->got.index, due = f->expected.index;
  if (!c->index.node || !f->expected.has_index || got == due || c->q->position < 0 || !c->q->is_set)
    return false;
  nf_spot at = c->index;
  for (nf_spot before; (before = nf_earlier(c, at, NULL)).node; at = before)
    if (c->nodes[at.node].effect == NF_MOVED && !before.byte &&
        c->nodes[before.node].value == (u64)due)
      break;
  const bool keeps_value = c->of_winner[c->value.node];
  if (c->value.node && !keeps_value)
    return false;
  if (spoils(c, at.node, MOST_LEVELS) && !is_chosen(&c->nodes[at.node]))
    nf_explain_at(explanation, c, at.node, "index", "turned the winner's index, %lld, into %lld",
                  due, got);
  else if (c->nodes[at.node].effect == NF_COMPUTED && c->nodes[at.node].in[0] &&
           kinship(c, at.node, c->frame + c->q->winner) >
               (f->origin < 0 ? 0 : kinship(c, at.node, nf_address_at(c, f->origin))))
    nf_explain_at(explanation, c, at.node, "index", "made %lld the index of %s, where %lld is due",
                  got, nf_name_winner(c).text, due);
  else
    return false;
  explanation->carrier = keeps_value ? c->value.node : 0;
  return true;
}

bool nf_find_stale_index(const nf_taint *c, nf_explanation *explanation) {
  const int64_t named = c->q->failure.origin;
  for (nf_spot at = c->value; at.node && named >= 0 && named != c->q->position;
       at = nf_earlier(c, at, c->of_winner)) {
    u32 node = 0;
    const nf_spot root = nf_root(c, nf_beaten_at(c, at, &node), c->of_element);
    if (!c->nodes[root.node].at || nf_position_at(c, c->nodes[root.node].at + root.byte) != named)
      continue;
    nf_explain_at(explanation, c, node, "index",
                  "took %s over element %lld, whose index came out all the same",
                  nf_name_winner(c).text, (long long)named);
    explanation->carrier = nf_earlier(c, at, c->of_winner).node;
    return true;
  }
  return false;
}

bool nf_find_index_source(const nf_taint *c, nf_explanation *explanation) {
  const nf_kind kind = c->q->failure.verdict.kind;
  if (!c->index.node || (kind != NF_INDEX_OUT_OF_RANGE && kind != NF_VALUE_INDEX_MISMATCH &&
                         kind != NF_DUPLICATE_INDEX))
    return false;
  nf_spot at = c->index; // a constant is no thread's, so the first step with a line is named
  for (nf_spot each = at;
       (each = nf_earlier(c, each, NULL)).node && c->nodes[each.node].effect != NF_GIVEN;)
    at = c->nodes[each.node].step->place && c->nodes[each.node].effect != NF_MOVED ? each : at;
  const nf_node *n = &c->nodes[at.node], *root = &c->nodes[nf_root(c, c->index, NULL).node];
  if (root->effect != NF_GIVEN && root->effect != NF_LOADED) // it was right for some element
    return false;
  if (root == n && n->effect == NF_LOADED)
    nf_explain_at(explanation, c, at.node, "intruder",
                  "read the index %lld from memory that no kernel had written",
                  (long long)c->q->failure.got.index);
  else
    nf_explain_at(explanation, c, at.node, "index",
                  "set the index to %lld, and nothing replaced it",
                  (long long)c->q->failure.got.index);
  return true;
}
