// Mirrors the low bits of a word.
#include <stdint.h>

uint32_t reversebits(uint32_t word, uint32_t width) {
  uint32_t mirrored = 0;
  for (uint32_t done = 0; done < width; done++, word >>= 1)
    mirrored = mirrored << 1 | (word & 1);
  return mirrored;
}

int main(void) { return reversebits(0x12345678, 32) == 0; }
