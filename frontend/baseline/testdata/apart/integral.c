// An integral image.
#include <stdint.h>

void kernel(const uint8_t in[16][24], uint32_t sums[17][25]) {
  for (int y = 0; y < 16; y++) {
    uint32_t row = 0;
    for (int x = 0; x < 24; x++) {
      row += in[y][x];
      sums[y + 1][x + 1] = sums[y][x + 1] + row;
    }
  }
}
