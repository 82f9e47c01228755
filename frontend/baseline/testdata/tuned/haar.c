// Three levels of a wavelet, through a local array.
#include <stdint.h>

void kernel(int16_t x[128]) {
  int16_t t[128];
  for (int n = 128; n >= 32; n /= 2) {
    for (int i = 0; i < n / 2; i++) {
      t[i] = (x[2 * i] + x[2 * i + 1]) / 2;
      t[n / 2 + i] = x[2 * i] - x[2 * i + 1];
    }
    for (int i = 0; i < n; i++) x[i] = t[i];
  }
}
