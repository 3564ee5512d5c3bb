#include "harness/runner/trace/accesses.h"

#include "harness/base/text.h"
#include "harness/base/util.h"
#include "harness/runner/trace/tracer.h"

enum { MOST_RUNS = 4 };

static bool is_store(const nf_node *n) {
  return n->at && n->effect != NF_LOADED && n->effect != NF_GIVEN;
}

static uintptr_t gap(const u8 *a, const u8 *b) {
  return a > b ? (uintptr_t)a - (uintptr_t)b : (uintptr_t)b - (uintptr_t)a;
}

// "element 3", or "elements 3, 8 to 11 and 40 more"; NULL for none.
static char *list_unread(const nf_taint *t, const bool *is_read) {
  const int64_t length = nf_view_length(&t->spec->view);
  int64_t count = 0, listed = 0;
  nf_text text;
  FILE *out = nf_text_open(&text);
  for (int64_t i = 0, runs = 0; i < length; i++) {
    const int64_t first = i;
    while (i < length && nf_is_member(t, i) &&
           !is_read[nf_address_at(t, i) - t->frame - t->q->input])
      i++;
    count += i - first;
    if (i > first && runs++ < MOST_RUNS) {
      fprintf(out, i - first > 1 ? "%s%lld to %lld" : "%s%lld", listed ? ", " : "",
              (long long)first, (long long)i - 1);
      listed = count;
    }
  }
  if (count > listed)
    fprintf(out, " and %lld more", (long long)(count - listed));
  char *runs = nf_text_close(&text),
       *all = count ? nf_sprintf("element%s %s", count == 1 ? "" : "s", runs) : NULL;
  free(runs);
  return all;
}

bool nf_find_skipping_load(const nf_taint *t, nf_skipped what, nf_explanation *explanation) {
  const bool is_for_output = what == NF_FOR_THE_OUTPUT;
  bool is_shared = false;
  const u8 *winner = t->frame + t->q->winner;
  bool *is_read = nf_alloc((size_t)(t->q->input_end - t->q->input + NF_NODE_BYTES));
  u32 nearest = 0;
  for (u32 k = 1; k < t->count; k++) {
    const nf_node *n = &t->nodes[k];
    if (!nf_reads_x(t, n) || !n->thread || (is_for_output && !t->feeds_output[k]))
      continue;
    memset(is_read + (n->at - t->frame - t->q->input), true, n->bytes);
    is_shared |= nearest && n->thread != t->nodes[nearest].thread;
    // One that fed the output is better than any other.
    if (!nearest || t->feeds_output[k] > t->feeds_output[nearest] ||
        (t->feeds_output[k] == t->feeds_output[nearest] &&
         gap(n->at, winner) < gap(t->nodes[nearest].at, winner)))
      nearest = k;
  }
  char *unread = nearest && t->q->position >= 0 && !(is_for_output && is_shared)
                     ? list_unread(t, is_read)
                     : NULL;
  const bool is_skipped = unread && (what == NF_ANY_MEMBER || !is_read[t->q->winner - t->q->input]);
  if (is_skipped)
    nf_explain_at(explanation, t, nearest, "unread",
                  "read x here, but nothing read %s%s; the winner is %s", unread,
                  is_for_output ? " for this output" : "", nf_name_winner(t).text);
  free(unread);
  free(is_read);
  return is_skipped;
}

// The load nearest to this store that feeds the output and read another run of its instruction.
static u32 load_beside(const nf_taint *t, const nf_node *store) {
  u32 nearest = 0;
  for (u32 k = 1; k < t->count; k++) {
    const nf_node *n = &t->nodes[k], *source = &t->nodes[n->in[0]];
    if (!t->feeds_output[k] || n->effect != NF_LOADED || !n->in[0] || source->step != store->step)
      continue;
    if (source->at == store->at)
      return 0;
    nearest =
        !nearest || gap(n->at, store->at) <= gap(t->nodes[nearest].at, store->at) ? k : nearest;
  }
  return nearest;
}

bool nf_find_skipped_part(const nf_taint *t, nf_explanation *explanation) {
  for (u32 k = t->count - 1, left = 8; k > 0 && left; k--) {
    const nf_node *n = &t->nodes[k];
    if (n->effect != NF_STORED || !n->thread || !t->of_winner[k] ||
        nf_is_within(t, n->at, 0, t->q->input_end))
      continue;
    left--;
    const u32 load = load_beside(t, n);
    if (load) {
      nf_explain_at(explanation, t, load, "unread",
                    "read other partial results here, but not the one that %s had stored: %s",
                    nf_name_thread(n->thread).text, nf_name_winner(t).text);
      explanation->winner_node = k;
      return true;
    }
  }
  return false;
}

bool nf_find_dead_end(const nf_taint *t, u32 thread, nf_explanation *explanation) {
  u32 last = 0;
  for (u32 k = 1; k < t->count; k++) {
    const nf_node *n = &t->nodes[k];
    if (thread && k > (t->value.node ? t->value.node : t->index.node))
      break;
    if (!t->of_winner[k] || !n->thread || (thread && n->thread != thread))
      continue;
    if (n->effect == NF_SHUFFLED ||
        (n->effect == NF_LOADED && (!last || t->nodes[last].effect == NF_LOADED)))
      last = k;
    else if (thread && n->effect != NF_MOVED) // the thread has used it
      last = 0;
  }
  if (!last || (thread && t->nodes[last].effect != NF_SHUFFLED))
    return false;
  nf_explain_at(
      explanation, t, last, "unread", "%s %s here, and nothing passed it on to the output",
      t->nodes[last].effect == NF_SHUFFLED ? "was handed" : "read", nf_name_winner(t).text);
  explanation->winner_node = t->nodes[last].in[0];
  return true;
}

static long long output_number(const nf_taint *t, const u8 *at) {
  return (at - t->frame - t->q->tensors->start) / nf_formats[t->q->failure.value_type].size;
}

bool nf_find_misplaced_store(const nf_taint *t, nf_explanation *explanation) {
  for (u32 k = 1; k < t->count && t->q->value >= 0; k++) {
    const nf_node *n = &t->nodes[k];
    if (is_store(n) && t->of_winner[k] && n->at != t->frame + t->q->value &&
        nf_is_in_tensor(t, n->at, t->q->tensors)) {
      nf_explain_at(explanation, t, k, "misdelivered",
                    "put %s in value[%lld], and not in value[%lld]", nf_name_winner(t).text,
                    output_number(t, n->at), output_number(t, t->frame + t->q->value));
      explanation->winner_node = k;
      return true;
    }
  }
  return false;
}

// A kernel's only line that stores to global memory.
static const nf_line *only_store(const nf_code *code) {
  const nf_line *line = NULL;
  for (int i = 0; code && i < code->count; i++) {
    const nf_step *s = &code->steps[i];
    if (s->effect != NF_STORED || !nf_step_has(s, "global") || !s->place)
      continue;
    if (line &&
        (line->path != s->place->path || llabs((long long)line->number - s->place->number) > 1))
      return NULL;
    line = line && line->number < s->place->number ? line : s->place;
  }
  return line;
}

// An op with named sizes names an element by its coordinates, and any other by its offset.
static nf_phrase name_output(const nf_taint *t, const nf_traced_tensor *tensor, const u8 *at) {
  const int64_t position = nf_position_in(t, tensor, at);
  nf_phrase name;
  snprintf(name.text, sizeof name.text, "%s[%lld]", tensor->name,
           (long long)(at - t->frame - tensor->start) / nf_formats[tensor->dtype].size);
  return nf_has_named_sizes(t->spec->op) && position >= 0 ? nf_name_element(tensor, position)
                                                          : name;
}

bool nf_find_missing_store(const nf_taint *t, nf_explanation *explanation) {
  const u8 *own = t->frame + (t->q->value < 0 || t->value.node ? t->q->index : t->q->value);
  const nf_traced_tensor *tensor = nf_tensor_at(t, own);
  u32 nearest = 0;
  for (u32 k = 1; k < t->count && tensor; k++)
    if (is_store(&t->nodes[k]) && nf_is_in_tensor(t, t->nodes[k].at, tensor) &&
        (!nearest || gap(t->nodes[k].at, own) < gap(t->nodes[nearest].at, own)))
      nearest = k;
  if (nearest && t->nodes[nearest].at != own) {
    nf_explain_at(explanation, t, nearest, "unwritten", "wrote %s here, but nothing wrote %s",
                  name_output(t, tensor, t->nodes[nearest].at).text,
                  name_output(t, tensor, own).text);
    return true;
  }
  *explanation = (nf_explanation){
      nearest ? NULL : only_store(nf_trace_last_kernel()), "unwritten",
      .what = "no thread wrote an output here, and the kernel has no other store to global memory"};
  return explanation->place;
}

// The output that an offset in the frame is in, or nearest to.
static const nf_traced_tensor *nearest_output(const nf_trace_query *q, int64_t at) {
  const nf_traced_tensor *nearest = q->tensors;
  int64_t least = INT64_MAX;
  for (const nf_traced_tensor *each = q->tensors; each < q->tensors + q->tensor_count; each++) {
    const int64_t distance = nf_max(each->start - at, at - each->start - each->bytes);
    if (each->is_output && distance < least)
      least = distance, nearest = each;
  }
  return nearest;
}

bool nf_find_stray_store(const nf_taint *t, nf_explanation *explanation) {
  const nf_trace_query *q = t->q;
  const bool changes_input = q->failure.verdict.kind == NF_INPUT_CHANGED;
  for (u32 k = 1; k < t->count; k++) {
    const nf_node *n = &t->nodes[k];
    const int64_t at = (int64_t)((uintptr_t)n->at - (uintptr_t)t->frame);
    if (!is_store(n) || at < 0 || at >= q->input_end || changes_input != (at >= q->extras))
      continue;
    const nf_traced_tensor *output = nearest_output(q, at);
    if (changes_input)
      nf_explain_at(explanation, t, k, "stray", "wrote %d bytes to an input, or just around one",
                    n->bytes);
    else if (at < output->start || at + n->bytes > output->start + output->bytes)
      nf_explain_at(explanation, t, k, "stray",
                    "wrote %d bytes at byte %lld of `%s`, which has %lld", n->bytes,
                    (long long)(at - output->start), output->name, (long long)output->bytes);
    else
      continue;
    return true;
  }
  return false;
}
