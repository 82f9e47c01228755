// Angles by CORDIC.
#include <stdint.h>

void kernel(const int16_t re[16], const int16_t im[16], const int32_t table[14], int32_t angle[16]) {
  for (int n = 0; n < 16; n++) {
    int32_t x = re[n], y = im[n], z = 0;
    for (int i = 0; i < 14; i++) {
      int32_t dx = y >> i, dy = x >> i;
      if (y > 0) x += dx, y -= dy, z += table[i];
      else x -= dx, y += dy, z -= table[i];
    }
    angle[n] = z;
  }
}
