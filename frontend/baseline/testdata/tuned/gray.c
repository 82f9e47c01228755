// RGB to grey, by pointers that move.
#include <stdint.h>

void kernel(const uint8_t rgb[300], uint8_t gray[100]) {
  const uint8_t *from = rgb;
  for (uint8_t *to = gray; to < gray + 100; from += 3) *to++ = (77 * from[0] + 150 * from[1] + 29 * from[2]) >> 8;
}
