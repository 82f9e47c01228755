#ifndef _CGRAMAP_STDALIGN_H
#define _CGRAMAP_STDALIGN_H
#define alignas _Alignas
#define alignof _Alignof
#endif
