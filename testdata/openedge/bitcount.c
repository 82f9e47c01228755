// Counts the bits that are set, one in each trip.
#include <stdint.h>

int bitcount(uint32_t bits) {
  int count = 0;
  for (; bits != 0; bits &= bits - 1)
    count++;
  return count;
}

int main(void) { return bitcount(0x5a5a5a5a); }
