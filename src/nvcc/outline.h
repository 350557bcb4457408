/* Where the declarations of preprocessed C++ start and end. It goes by brackets and a few keywords, so it can
 * be wrong: whoever cuts code by it must let the compiler confirm the result. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum { FPV_PART_FUNCTION, FPV_PART_CLASS, FPV_PART_USING_NAMESPACE, FPV_PART_OTHER } FpvPartKind;

/* A declaration in a namespace or a class. The pointers are into the code. */
typedef struct {
    FpvPartKind kind;
    const char *start, *end;
    const char *body; /* a function's opening brace, or NULL */
    const char *name; /* a function's or a class's last word of name, or NULL */
    bool is_member, is_global, is_template;
    /* By what stands outside a function's body: it is the device's, or the compiler may evaluate it or deduce
     * from it. Of a class, so is a member. */
    bool may_reach_device;
} FpvPart;

/* FpvPart, with members before their class. It is empty if the brackets do not match. */
GArray *fpv_outline(const char *code);

/* The length of the identifier at `text`. */
size_t fpv_word_length(const char *text);
