#ifndef _CGRAMAP_STDBOOL_H
#define _CGRAMAP_STDBOOL_H
#define bool _Bool
#endif
