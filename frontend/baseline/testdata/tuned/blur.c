// A 3x3 filter with its taps in loops, and a division.
#include <stdint.h>

void kernel(const uint8_t in[12][20], const uint8_t taps[3][3], uint8_t out[10][18]) {
  for (int y = 0; y < 10; y++)
    for (int x = 0; x < 18; x++) {
      unsigned sum = 0;
      for (int v = 0; v < 3; v++)
        for (int u = 0; u < 3; u++) sum += in[y + v][x + u] * taps[v][u];
      out[y][x] = sum / 9;
    }
}
