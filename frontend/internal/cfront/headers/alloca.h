#ifndef _CGRAMAP_ALLOCA_H
#define _CGRAMAP_ALLOCA_H
#include <stddef.h>
void *alloca(size_t);
#endif
