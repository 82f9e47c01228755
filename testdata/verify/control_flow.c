// A nest with a triangular inner loop, loops under conditions, a while loop, and a loop that may have no iteration.
int control_flow(int a[4][4], int b[4]) {
  int sum = 0;
  for (int i = 0; i < 4; i++) {
    if (i & 1) {
      for (int j = 0; j < i - 1; j++) sum += a[i][j] * b[j];
    } else {
      unsigned x = b[i] & 15;
      while (x != 0) x >>= 1, sum++;
    }
    b[i] = sum;
  }
  return sum;
}
