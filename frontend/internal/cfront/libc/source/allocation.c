/* Allocators that are malloc in another form. No kernel can tell an object's alignment, or that it outlives its function. */

static void *__builtin_alloca(unsigned long size) {
  void *__builtin_malloc(unsigned long);
  return __builtin_malloc(size);
}

static void *__builtin_aligned_alloc(unsigned long alignment, unsigned long size) { return __builtin_alloca(size); }

/* 22 is EINVAL. */
static int __builtin_posix_memalign(void **made, unsigned long alignment, unsigned long size) {
  if (alignment < sizeof *made || alignment & alignment - 1) return 22;
  *made = __builtin_alloca(size);
  return 0;
}

static char *__builtin_strdup(const char *s) { return __builtin_strcpy(__builtin_alloca(__builtin_strlen(s) + 1), s); }
