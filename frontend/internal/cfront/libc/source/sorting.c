/* qsort and bsearch. Among equal elements both choose as glibc's do: the sort is stable, and the search starts in the middle. */

static void __cgramap_reverse(unsigned char *base, int size, int first, int end) {
  for (end--; first < end; first++, end--)
    for (int i = 0; i < size; i++) {
      unsigned char byte = base[first * size + i];
      base[first * size + i] = base[end * size + i];
      base[end * size + i] = byte;
    }
}

/* A merge sort that needs no buffer. A rotation takes the middle element of the left run to its place,
   which leaves two merges whose left runs are half as long. The second one waits on a stack. */
static void __builtin_qsort(void *elements, unsigned long count, unsigned long size, int (*compare)(const void *, const void *)) {
  unsigned char *base = elements;
  int n = __cgramap_most(count), bytes = __cgramap_most(size), waiting[32][3];
  for (int run = 1; run < n; run *= 2)
    for (int start = 0; start + run < n; start += 2 * run) {
      int first = start, middle = start + run, end = middle + run < n ? middle + run : n, depth = 0;
      while (first < middle & middle < end | depth > 0) {
        if (first == middle | middle == end) {
          depth--, first = waiting[depth][0], middle = waiting[depth][1], end = waiting[depth][2];
          continue;
        }
        int pivot = (first + middle) >> 1, low = middle;
        for (int high = end; low < high;) {
          int probe = (low + high) >> 1;
          if (compare(base + pivot * bytes, base + probe * bytes) > 0) low = probe + 1;
          else high = probe;
        }
        for (int turn = 0; turn < 3 & low > middle; turn++) __cgramap_reverse(base, bytes, turn == 1 ? middle : pivot, turn == 0 ? middle : low);
        int place = pivot + low - middle;
        waiting[depth][0] = place + 1, waiting[depth][1] = low, waiting[depth][2] = end, depth++;
        middle = pivot, end = place;
      }
    }
}

static void *__builtin_bsearch(const void *key, void *elements, unsigned long count, unsigned long size, int (*compare)(const void *, const void *)) {
  unsigned char *base = elements;
  int low = 0, high = __cgramap_most(count), bytes = __cgramap_most(size), probe = 0;
  while (low < high) {
    probe = (low + high) >> 1;
    int order = compare(key, base + probe * bytes);
    if (!order) break;
    if (order > 0) low = probe + 1;
    else high = probe;
  }
  return low < high ? base + probe * bytes : 0;
}
