#include "ptx/suffixes.h"

#include <string.h>

FpvSuffixes fpv_suffixes_split(const char *text)
{
    FpvSuffixes suffixes = { 0 };
    while (*text++ == '.') {
        const size_t length = suffixes.count + 1 < FPV_MAX_SUFFIXES ? strcspn(text, ".") : strlen(text);
        suffixes.left[suffixes.count++] = (FpvToken){ .text = text, .length = length };
        text += length;
    }
    return suffixes;
}

void fpv_suffixes_drop(FpvSuffixes *suffixes, unsigned index)
{
    suffixes->count--;
    memmove(&suffixes->left[index], &suffixes->left[index + 1], (suffixes->count - index) * sizeof(FpvToken));
}

int fpv_suffixes_choose(FpvSuffixes *suffixes, const char *const words[])
{
    for (unsigned index = 0; index < suffixes->count; index++) {
        for (int choice = 0; words[choice]; choice++) {
            if (fpv_token_is(suffixes->left[index], words[choice])) {
                fpv_suffixes_drop(suffixes, index);
                return choice;
            }
        }
    }
    return -1;
}

bool fpv_suffixes_take(FpvSuffixes *suffixes, const char *word)
{
    return FPV_SUFFIXES_CHOOSE(suffixes, word) == 0;
}

const FpvPtxType *fpv_suffixes_take_type(FpvSuffixes *suffixes)
{
    for (unsigned index = 0; index < suffixes->count; index++) {
        const FpvPtxType *type = fpv_ptx_type_find(suffixes->left[index].text, suffixes->left[index].length);
        if (type) {
            fpv_suffixes_drop(suffixes, index);
            return type;
        }
    }
    return NULL;
}
