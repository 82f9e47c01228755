// The integer square root, bit by bit, in 15 trips.
#include <stdint.h>

uint16_t root(uint32_t square) {
  uint16_t found = 0;
  for (uint16_t bit = 1 << 14; bit != 0; bit >>= 1) {
    uint32_t guess = found | bit;
    if (guess * guess <= square)
      found = guess;
  }
  return found;
}

int main(void) { return root(123456789) == 0; }
