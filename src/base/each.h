/* Loops over GLib's arrays, which must not grow meanwhile. */
#pragma once

#include <stdbool.h>

/* A GPtrArray whose elements are `type *`. */
#define FPV_EACH(type, element, list)                                                                        \
    for (type * element, **element##_at = (type **)(list)->pdata,                                            \
                         **element##_end = element##_at ? element##_at + (list)->len : NULL;                 \
         element##_at != element##_end && (element = *element##_at, true); element##_at++)

/* A GArray of `type`. `element` points to each in turn. */
#define FPV_EACH_IN(type, element, array)                                                                    \
    for (type *element = (type *)(void *)(array)->data,                                                      \
              *element##_end = element ? element + (array)->len : NULL;                                      \
         element != element##_end; element++)
