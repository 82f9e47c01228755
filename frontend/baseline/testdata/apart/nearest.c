// The nearest centre to each point, over arrays of structs.
#include <stdint.h>

typedef struct { int16_t x, y, z; uint8_t label; } Point;

static int distance(const Point *a, const Point *b) {
  int dx = (a->x - b->x) >> 2, dy = (a->y - b->y) >> 2, dz = (a->z - b->z) >> 2;
  return dx * dx + dy * dy + dz * dz;
}

void kernel(Point points[24], const Point centres[8]) {
  for (int i = 0; i < 24; i++) {
    int best = INT32_MAX;
    for (int c = 0; c < 8; c++) {
      int d = distance(&points[i], &centres[c]);
      if (d < best) best = d, points[i].label = c;
    }
  }
}
