/* Two loops that alternate. */
void two_loops(int k, int a[8], int b[8]) {
  for (int pass = 0; pass < 3; pass++) {
    _Pragma("unroll 1") for (int i = 0; i < 8; i++)
      a[i] = b[i] * k;
    _Pragma("unroll 1") for (int i = 0; i < 8; i++)
      b[i] = a[7 - i] + 1;
  }
}
