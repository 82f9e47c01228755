#ifndef _CGRAMAP_STDIO_H
#define _CGRAMAP_STDIO_H
#include <stddef.h>
typedef struct __cgramap_file FILE;
extern FILE *stdin, *stdout, *stderr;
FILE *fopen(const char *, const char *);
int printf(const char *, ...), fprintf(FILE *, const char *, ...), fclose(FILE *);
#endif
