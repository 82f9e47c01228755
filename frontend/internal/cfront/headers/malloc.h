#ifndef _CGRAMAP_MALLOC_H
#define _CGRAMAP_MALLOC_H
#include <stddef.h>
void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t), free(void *);
#endif
