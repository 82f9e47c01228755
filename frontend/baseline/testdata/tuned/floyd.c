// Shortest paths between all pairs.
#include <stdint.h>

void kernel(uint16_t d[12][12]) {
  for (int k = 0; k < 12; k++)
    for (int i = 0; i < 12; i++)
      for (int j = 0; j < 12; j++)
        if (d[i][k] + d[k][j] < d[i][j]) d[i][j] = d[i][k] + d[k][j];
}
