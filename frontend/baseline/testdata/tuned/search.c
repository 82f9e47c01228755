// Binary searches: a call, and a return from a loop.
#include <stdint.h>

static int find(const int *table, int n, int key) {
  int low = 0, high = n - 1;
  while (low <= high) {
    int middle = (low + high) / 2;
    if (table[middle] == key) return middle;
    if (table[middle] < key) low = middle + 1;
    else high = middle - 1;
  }
  return -1;
}

void kernel(const int table[128], const int keys[40], int found[40]) {
  for (int i = 0; i < 40; i++) found[i] = find(table, 128, keys[i]);
}
