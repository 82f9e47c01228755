#ifndef N
#define N 8
#endif

void kernel(int n, const int a[32], int b[32]) {
#pragma unroll 2
  for (int i = 0; i < n; i++) b[i] = a[i] * N;
}
