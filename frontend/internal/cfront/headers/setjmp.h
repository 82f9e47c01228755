#ifndef _CGRAMAP_SETJMP_H
#define _CGRAMAP_SETJMP_H
typedef long jmp_buf[25], sigjmp_buf[25];
#endif
