// Fletcher's checksum, with remainders.
#include <stdint.h>

uint32_t kernel(const uint8_t data[200]) {
  uint32_t a = 1, b = 0;
  for (const uint8_t *p = data; p != data + 200; p++) {
    a = (a + *p) % 65521;
    b = (b + a) % 65521;
  }
  return b << 16 | a;
}
