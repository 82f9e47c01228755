// The shift of a Boyer-Moore-Horspool search: from the pattern's last letter back to its like, in any case.
#include <stdint.h>

int shift(const uint32_t folded[256], const uint32_t pattern[50], int length, int distance) {
  for (int i = 0; i < length - 1; i++)
    if (folded[pattern[i]] == folded[pattern[length - 1]])
      distance = length - 1 - i;
  return distance;
}
