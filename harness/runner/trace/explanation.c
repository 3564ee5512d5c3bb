#include "harness/runner/trace/explanation.h"

#include "harness/base/text.h"

#include <stdarg.h>

void nf_explain_at(nf_explanation *explanation, const nf_taint *t, u32 node, const char *sort,
                   const char *format, ...) {
  const nf_node *n = &t->nodes[node];
  *explanation = (nf_explanation){n->step->place, sort, .node = node};
  // The compiler gives some choices no line; their conditions have one.
  if (!explanation->place && n->effect == NF_SELECTED && n->by)
    explanation->place = t->nodes[n->by].step->place;
  const int used =
      snprintf(explanation->what, sizeof explanation->what, "%s ", nf_name_thread(n->thread).text);
  va_list args;
  va_start(args, format);
  vsnprintf(explanation->what + used, sizeof explanation->what - (size_t)used, format, args);
  va_end(args);
}

static nf_phrase phrase(const char *format, ...) NF_PRINTF(1);
static nf_phrase phrase(const char *format, ...) {
  nf_phrase p;
  va_list args;
  va_start(args, format);
  vsnprintf(p.text, sizeof p.text, format, args);
  va_end(args);
  return p;
}

nf_phrase nf_name_block(u32 thread) {
  const nf_runner_dim b = nf_the_graph.threads[thread].block;
  return phrase(b.z ? "(%u, %u, %u)" : b.y ? "(%u, %u)" : "%u", b.x, b.y, b.z);
}

nf_phrase nf_name_thread(u32 thread) {
  const nf_traced_thread *t = &nf_the_graph.threads[thread];
  return phrase(!thread                                  ? "the host"
                : t->block.x || t->block.y || t->block.z ? "thread %u of block %s"
                                                         : "thread %u",
                t->number, nf_name_block(thread).text);
}

nf_phrase nf_name_number(nf_dtype type, u64 bits) {
  return phrase("%s",
                nf_number_print(&nf_formats[type], bits & nf_all_bits(&nf_formats[type])).text);
}

nf_phrase nf_name_element(const nf_traced_tensor *tensor, int64_t position) {
  int64_t at[NF_MAX_RANK];
  nf_view_coordinates(&tensor->view, position, at);
  nf_phrase p = phrase("%s", tensor->name);
  for (int d = 0; d < tensor->view.rank; d++)
    p = phrase("%s%s%lld%s", p.text, d ? ", " : "[", (long long)at[d],
               d + 1 < tensor->view.rank ? "" : "]");
  return p;
}

nf_phrase nf_name_winner(const nf_taint *t) {
  return phrase(t->q->position < 0 ? "%s" : "%s (element %lld)",
                nf_name_number(t->spec->dtype, t->winner).text, (long long)t->q->position);
}

nf_phrase nf_name_operand(const nf_taint *t, const nf_step *step, nf_byte operand) {
  const nf_format *f = &nf_formats[step->type];
  const nf_byte root = nf_root(t, operand, t->of_element);
  const nf_node *source = &t->nodes[root.node];
  if (t->of_element[root.node] && source->effect == NF_LOADED) {
    const u8 *at = source->at + root.byte;
    const int64_t position = nf_position_at(t, at);
    if (position >= 0)
      return phrase(
          "%s (element %lld)",
          nf_name_number(t->spec->dtype, nf_load(t->format->size, nf_address_at(t, position), 0))
              .text,
          (long long)position);
    return nf_name_number(t->spec->dtype,
                          source->value >> 8 * (root.byte / t->format->size * t->format->size));
  }
  // A move or a choice may name bits alone, and pack other things beside them.
  const bool is_typeless =
      step->effect != NF_COMPARED && step->effect != NF_BEST &&
      (f->size == t->format->size || (f->size > t->format->size && f->is_integer));
  const nf_dtype type = is_typeless ? t->spec->dtype : step->type;
  const int size = nf_formats[type].size;
  if (nf_formats[type].is_integer && !t->format->is_integer)
    return phrase("the bits 0x%llx",
                  (unsigned long long)(t->nodes[operand.node].value & nf_all_bits(f)));
  return nf_name_number(type, t->nodes[operand.node].value >> 8 * (operand.byte / size * size));
}

json_t *nf_place_to_json(const nf_line *place) {
  if (!place)
    return json_null();
  json_t *callers = json_array();
  for (const nf_line *p = place->caller; p; p = p->caller)
    json_array_append_new(callers,
                          json_pack("{sosi}", "file", nf_json_string(p->path), "line", p->number));
  return json_pack("{sosiso}", "file", nf_json_string(place->path), "line", place->number,
                   "callers", callers);
}
