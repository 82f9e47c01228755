#ifndef _CGRAMAP_MEMORY_H
#define _CGRAMAP_MEMORY_H
#include <string.h>
#endif
