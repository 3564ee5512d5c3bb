#include "harness/case/range.h"

#include "harness/base/util.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

bool nf_range_parse(const char *text, nf_range *range, nf_error *error) {
  *range = NF_ANY_SIZE;
  int64_t *fields[] = {&range->min, &range->max, &range->step};
  char *p = (char *)text;
  int count = 0;
  do {
    p += count > 0;
    if (isdigit((unsigned char)*p))
      *fields[count] = nf_min(strtoll(p, &p, 10), NF_HUGE);
  } while (++count < NF_COUNT(fields) && *p == ':');
  if (count == 1)
    range->max = range->min;
  if (*p || !*text || range->step < 1)
    return nf_bad_input(error, "\"%s\" is not N, MIN:MAX or MIN:MAX:STEP", text);
  if (range->min > range->max)
    return nf_bad_input(error, "in \"%s\", MIN is above MAX", text);
  if (range->min == 0 && range->step > range->max)
    range->max = 0;
  return true;
}

static const nf_range no_size = {1, 0, 1};

static bool add_to_list(nf_range *range, int64_t n) {
  if (range->listed && nf_range_has(*range, n))
    return true;
  if (range->listed == NF_MOST_LISTED)
    return false;
  int at = range->listed++;
  for (; at > 0 && range->list[at - 1] > n; at--)
    range->list[at] = range->list[at - 1];
  range->list[at] = n;
  range->min = range->list[0];
  range->max = range->list[range->listed - 1];
  return true;
}

bool nf_range_parse_list(const char *text, nf_range *range, nf_error *error) {
  if (!strchr(text, ','))
    return nf_range_parse(text, range, error);
  *range = no_size;
  for (const char *p = text; p; p = strchr(p, ',')) {
    char item[64];
    nf_range part;
    p += *p == ',';
    p += strspn(p, " ");
    snprintf(item, sizeof item, "%.*s", (int)strcspn(p, ","), p);
    if (*text == ',' || !nf_range_parse(item, &part, error))
      return nf_bad_input(error, "\"%s\" is not a list of sizes, such as 8,16,32", text);
    for (int64_t n = part.min; n <= part.max; n += part.step)
      if (!add_to_list(range, n))
        return nf_bad_input(error, "a list has at most %d sizes", NF_MOST_LISTED);
  }
  return true;
}

bool nf_range_has(nf_range range, int64_t n) {
  return n <= range.max && nf_range_clamp(range, n) == n;
}

int64_t nf_range_clamp(nf_range range, int64_t n) {
  for (int i = range.listed - 1; i >= 0; i--)
    if (range.list[i] <= n || i == 0)
      return range.list[i];
  return range.min + nf_max(nf_min(n, range.max) - range.min, 0) / range.step * range.step;
}

int64_t nf_range_next(nf_range range, int64_t n) {
  for (int i = 0; i < range.listed; i++)
    if (range.list[i] > n)
      return range.list[i];
  return n < range.min ? range.min : nf_range_clamp(range, n) + range.step;
}

nf_range nf_range_intersect(nf_range a, nf_range b) {
  if (a.listed || b.listed) {
    const nf_range *list = a.listed ? &a : &b, *other = a.listed ? &b : &a;
    nf_range both = no_size;
    for (int i = 0; i < list->listed; i++)
      if (nf_range_has(*other, list->list[i]))
        add_to_list(&both, list->list[i]);
    return both;
  }
  if (a.step < b.step)
    return nf_range_intersect(b, a);
  nf_range both = {a.min + nf_round_up(nf_max(b.min - a.min, 0), a.step), nf_min(a.max, b.max),
                   a.step};
  for (int64_t tries = b.step; both.min <= both.max && !nf_range_has(b, both.min); tries--)
    both.min = tries > 0 ? both.min + a.step : both.max + 1;
  while (both.step % b.step != 0 && both.step <= both.max)
    both.step += a.step;
  return both;
}
