// Erosion of a binary image, with a test for the border.
#include <stdint.h>

void kernel(const uint8_t in[12][16], uint8_t out[12][16]) {
  for (int y = 0; y < 12; y++)
    for (int x = 0; x < 16; x++) {
      if (y == 0 || x == 0 || y == 11 || x == 15) {
        out[y][x] = 0;
        continue;
      }
      out[y][x] = in[y][x] & in[y - 1][x] & in[y + 1][x] & in[y][x - 1] & in[y][x + 1];
    }
}
