// Run-length coding: a loop that its data ends, with a break.
#include <stdint.h>

int kernel(const uint8_t in[200], uint8_t out[400]) {
  int written = 0;
  for (int i = 0; i < 200;) {
    int length = 1;
    for (; i + length < 200; length++)
      if ((in[i + length] ^ in[i]) & 1) break;
    out[written++] = length;
    out[written++] = in[i] & 1;
    i += length;
  }
  return written;
}
