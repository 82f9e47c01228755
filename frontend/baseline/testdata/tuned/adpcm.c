// IMA ADPCM encoding: branches on data, and a table.
#include <stdint.h>

static const int8_t adjust[8] = {-1, -1, -1, -1, 2, 4, 6, 8};

void kernel(const int16_t in[200], const uint16_t steps[89], uint8_t out[200]) {
  int predicted = 0, index = 0;
  for (int i = 0; i < 200; i++) {
    int step = steps[index], diff = in[i] - predicted, code = 0, change = step >> 3;
    if (diff < 0) code = 8, diff = -diff;
    if (diff >= step) code |= 4, diff -= step, change += step;
    if (diff >= step >> 1) code |= 2, diff -= step >> 1, change += step >> 1;
    if (diff >= step >> 2) code |= 1, change += step >> 2;
    predicted += code & 8 ? -change : change;
    if (predicted > 32767) predicted = 32767;
    else if (predicted < -32768) predicted = -32768;
    index += adjust[code & 7];
    index = index < 0 ? 0 : index > 88 ? 88 : index;
    out[i] = code;
  }
}
