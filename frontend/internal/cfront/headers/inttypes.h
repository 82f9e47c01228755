#ifndef _CGRAMAP_INTTYPES_H
#define _CGRAMAP_INTTYPES_H
#include <stdint.h>
typedef struct { long quot, rem; } imaxdiv_t;
imaxdiv_t imaxdiv(intmax_t, intmax_t);
intmax_t imaxabs(intmax_t);
#endif
