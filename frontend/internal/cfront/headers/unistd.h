#ifndef _CGRAMAP_UNISTD_H
#define _CGRAMAP_UNISTD_H
#include <stddef.h>
typedef long ssize_t, off_t, intptr_t;
typedef int pid_t;
#endif
