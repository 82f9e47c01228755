// A fully connected layer with a rectifier.
#include <stdint.h>

void kernel(const int8_t x[48], const int8_t w[10][48], const int32_t bias[10], uint8_t y[10], int zero) {
  for (int o = 0; o < 10; o++) {
    int32_t sum = bias[o];
    for (int i = 0; i < 48; i++) sum += (x[i] - zero) * w[o][i];
    sum >>= 9;
    y[o] = sum < 0 ? 0 : sum > 255 ? 255 : sum;
  }
}
