__kernel void weighted_sum(__global const float *x, __global const float *w, int n,
                           __global float *sums) {
  const int row = get_group_id(0);
  float sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[row * n + i] * w[i % LONGEST];
  sums[row] = sum;
}
