// speed.cu in OpenCL, which has no shuffles.
float of_block(float own, bool is_max, local float *parts) {
  const int id = get_local_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  parts[id] = own;
  for (int step = 128; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < step)
      parts[id] = is_max ? fmax(parts[id], parts[id + step]) : parts[id] + parts[id + step];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return parts[0];
}

#define KERNEL(name)                                                                               \
  kernel void name(global const float *x, global const float *w, int n, global float *y)
#define EACH for (int i = get_local_id(0); i < n; i += 256)

KERNEL(row_max) {
  local float parts[256];
  float top = -INFINITY;
  EACH top = fmax(top, x[get_group_id(0) * n + i]);
  top = of_block(top, true, parts);
  if (get_local_id(0) == 0)
    y[get_group_id(0)] = top;
}

KERNEL(rms_norm) {
  local float parts[256];
  x += get_group_id(0) * n, y += get_group_id(0) * n;
  float squares = 0;
  EACH squares += x[i] * x[i];
  const float scale = rsqrt(of_block(squares, false, parts) / n + 1e-5F);
  EACH y[i] = x[i] * scale * w[i];
}

KERNEL(cross_entropy) {
  local float parts[256];
  x += get_group_id(0) * n;
  float top = -INFINITY, sum = 0;
  EACH top = fmax(top, x[i]);
  top = of_block(top, true, parts);
  EACH sum += exp(x[i] - top);
  sum = of_block(sum, false, parts);
  if (get_local_id(0) == 0)
    y[get_group_id(0)] = top - x[0] + log(sum);
}

KERNEL(attention) {
  local float parts[256], scores[4096];
  float top = -INFINITY, sum = 0;
  EACH {
    float score = 0;
    for (int d = 0; d < 16; d++)
      score += x[get_group_id(0) * n + d] * w[d * n + i];
    top = fmax(top, scores[i] = score / 4);
  }
  top = of_block(top, true, parts);
  EACH sum += scores[i] = exp(scores[i] - top);
  sum = of_block(sum, false, parts);
  const int d = get_local_id(0) / 16;
  float total = 0;
  for (int i = get_local_id(0) % 16; i < n; i += 16)
    total += scores[i] * w[d * n + i];
  barrier(CLK_LOCAL_MEM_FENCE);
  parts[get_local_id(0)] = total;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) % 16 == 0) {
    for (int i = 1; i < 16; i++)
      total += parts[get_local_id(0) + i];
    y[get_group_id(0) * 16 + d] = total / sum;
  }
}
