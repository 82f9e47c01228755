#ifndef _CGRAMAP_STDLIB_H
#define _CGRAMAP_STDLIB_H
#include <stddef.h>
#ifdef __USE_MISC
#include <alloca.h>
#include <sys/types.h>
#endif
int abs(int);
long labs(long);
long long llabs(long long);
void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t);
void free(void *), exit(int), abort(void), srand(unsigned);
int rand(void), atoi(const char *);
long atol(const char *);
long long atoll(const char *);
typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;
typedef struct { long long quot, rem; } lldiv_t;
div_t div(int, int);
ldiv_t ldiv(long, long);
lldiv_t lldiv(long long, long long);
double atof(const char *);
long strtol(const char *, char **, int);
long long strtoll(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
unsigned long long strtoull(const char *, char **, int);
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
void *bsearch(const void *, const void *, size_t, size_t, int (*)(const void *, const void *));
void _Exit(int), *aligned_alloc(size_t, size_t);
int posix_memalign(void **, size_t, size_t);
#ifdef __USE_MISC
long random(void);
void srandom(unsigned);
#endif
#endif
