int times(int x);

int scale(int a[N], int offset) {
  int sum = 0;
  for (int i = 0; i < N; i++)
    sum += a[i] = times(a[i]) + offset;
  return sum;
}
