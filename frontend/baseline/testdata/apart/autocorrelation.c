// Autocorrelation: a triangle of products, summed in 64 bits.
#include <stdint.h>

void kernel(const int16_t x[80], int32_t r[10]) {
  for (int lag = 0; lag < 10; lag++) {
    int64_t sum = 0;
    for (int i = lag; i < 80; i++) sum += x[i] * x[i - lag];
    r[lag] = sum >> 8;
  }
}
