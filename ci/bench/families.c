// A plain right function for each family, which costs little beside the judging.
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static int beats(float a, float b) { return !(a <= b) & (b == b); }

static int64_t best_of(const float *x, int64_t n) {
  int64_t at = 0;
  float best = n ? x[0] : 0;
  for (int64_t i = 1; i < n; i++)
    if (beats(x[i], best))
      best = x[at = i];
  return at;
}

void maxloc(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
  for (int64_t r = 0; r < rows; r++, x += n)
    value[r] = x[index[r] = best_of(x, n)];
}

void cummax(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
  for (int64_t r = 0; r < rows; r++, x += n) {
    for (int64_t i = 0, at = 0; i < n; i++) {
      at = beats(x[i], x[at]) ? i : at;
      *value++ = x[at], *index++ = at;
    }
  }
}

void segmax(const float *x, int64_t n, const int64_t *offsets, int64_t segments, float *value,
            int64_t *index) {
  for (int64_t s = 0; s < segments; s++) {
    index[s] = best_of(x + offsets[s], offsets[s + 1] - offsets[s]);
    value[s] = offsets[s] < n ? x[offsets[s] + index[s]] : 0;
  }
}

void scattermax(const float *x, const int64_t *ids, int64_t n, int64_t segments, float *value) {
  for (int64_t i = 0; i < n && segments; i++)
    if (beats(x[i], value[ids[i]]))
      value[ids[i]] = x[i];
}

void maximum(const float *x, const float *y, int64_t n, float *value) {
  for (int64_t i = 0; i < n; i++)
    value[i] = beats(y[i], x[i]) ? y[i] : x[i];
}

void maxpool(const float *x, int64_t rows, int64_t height, int64_t width, int64_t window_h,
             int64_t window_w, int64_t stride_h, int64_t stride_w, int64_t pad_h, int64_t pad_w,
             int64_t out_height, int64_t out_width, float *value, int64_t *index) {
  for (int64_t i = 0; i < rows * out_height; i++) {
    const float *plane = x + i / out_height * height * width;
    const int64_t top = i % out_height * stride_h - pad_h;
    for (int64_t k = 0, left = -pad_w; k < out_width; k++, left += stride_w) {
      int64_t at = -1;
      for (int64_t h = top < 0 ? 0 : top; h < top + window_h && h < height; h++)
        for (int64_t w = left < 0 ? 0 : left; w < left + window_w && w < width; w++)
          at = at < 0 || beats(plane[h * width + w], plane[at]) ? h * width + w : at;
      *value++ = plane[at], *index++ = at;
    }
  }
}

static uint32_t key_of(float x) {
  uint32_t bits;
  memcpy(&bits, &x, sizeof bits);
  return x != x ? UINT32_MAX : bits >> 31 ? ~bits : bits | 1U << 31;
}

// By radix, so that its own cost is linear. Each entry is a key, and below that an index.
void sort(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
  uint64_t *all = malloc(2 * (size_t)n * sizeof *all), *from = all, *to = all + n;
  for (int64_t r = 0; r < rows; r++, x += n) {
    for (int64_t i = 0; i < n; i++)
      from[i] = (uint64_t)key_of(x[i]) << 32 | (uint64_t)i;
    for (int shift = 32; shift < 64; shift += 8) {
      int64_t starts[257] = {0};
      for (int64_t i = 0; i < n; i++)
        starts[(from[i] >> shift & 255) + 1]++;
      for (int digit = 1; digit < 256; digit++)
        starts[digit] += starts[digit - 1];
      for (int64_t i = 0; i < n; i++)
        to[starts[from[i] >> shift & 255]++] = from[i];
      uint64_t *held = from;
      from = to, to = held;
    }
    for (int64_t i = 0; i < n; i++)
      *value++ = x[(uint32_t)from[i]], *index++ = (uint32_t)from[i];
  }
  free(all);
}

void softmax(const float *x, int64_t rows, int64_t n, float *value) {
  for (int64_t r = 0; r < rows; r++, x += n, value += n) {
    const float top = x[best_of(x, n)];
    float sum = 0;
    for (int64_t i = 0; i < n; i++)
      sum += value[i] = x[i] - top < -87 ? 0 : expf(x[i] - top);
    for (int64_t i = 0; i < n; i++)
      value[i] /= sum;
  }
}
