// A matrix product over flat arrays, whose size is known only at run time.
#include <stdint.h>

void kernel(uint8_t size, const int16_t a[256], const int16_t b[256], int32_t c[256]) {
  int n = 12 + (size & 3);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      int32_t sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}
