#ifndef _CGRAMAP_STRINGS_H
#define _CGRAMAP_STRINGS_H
#include <stddef.h>
#endif
