#ifndef _CGRAMAP_STDLIB_H
#define _CGRAMAP_STDLIB_H
#include <stddef.h>
#ifdef __USE_MISC
#include <sys/types.h>
#endif
int abs(int);
long labs(long);
long long llabs(long long);
void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t);
void free(void *), exit(int), abort(void), srand(unsigned);
int rand(void), atoi(const char *);
double atof(const char *);
#endif
