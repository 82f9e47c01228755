// A small nest with a condition between the runs of its inner loop.
int rows(int a[3][4], int sums[3]) {
  int large = 0;
  for (int i = 0; i < 3; i++) {
    int s = 0;
    _Pragma("unroll 1") for (int j = 0; j < 4; j++) s += a[i][j];
    if (s > 100)
      large++;
    sums[i] = s * s + i;
  }
  return large;
}
