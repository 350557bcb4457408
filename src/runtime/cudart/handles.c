/* The objects that a host holds by their addresses, and lists of them. */
#include "runtime/cudart/call.h"

#include <search.h>

typedef struct {
    _Alignas(max_align_t) FpvHandleKind kind;
    unsigned resets; /* before it was made */
} Header;

static void *live_handles; /* a tsearch tree */
static unsigned reset_count;

static void *needed(void *memory)
{
    if (!memory)
        fpv_give_up("the host ran out of memory");
    return memory;
}

void *fpv_zeroed(size_t size_bytes)
{
    return needed(calloc(1, size_bytes ? size_bytes : 1));
}

void *fpv_duplicate(const void *bytes, size_t size_bytes)
{
    return memcpy(fpv_zeroed(size_bytes), bytes, size_bytes);
}

static int by_address(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

void *fpv_handle_new(FpvHandleKind kind, size_t size_bytes)
{
    Header *header = fpv_zeroed(sizeof *header + size_bytes);
    *header = (Header){ kind, reset_count };
    needed(tsearch(header + 1, &live_handles, by_address));
    return header + 1;
}

void fpv_handle_free(void *handle)
{
    tdelete(handle, &live_handles, by_address);
    free((Header *)handle - 1);
}

bool fpv_handle_is(const void *handle, FpvHandleKind kind)
{
    if (!tfind(handle, &live_handles, by_address))
        return false;
    const Header *header = (const Header *)handle - 1;
    const bool outlives_device = kind == FPV_HANDLE_GRAPH || kind == FPV_HANDLE_NODE;
    return header->kind == kind && (outlives_device || header->resets == reset_count);
}

void fpv_handles_reset(void)
{
    reset_count++;
}

void fpv_list_insert(FpvList *list, size_t index, void *item)
{
    if (list->count == list->room) {
        list->room = 2 * list->room + 4;
        list->items = needed(realloc(list->items, list->room * sizeof *list->items));
    }
    memmove(list->items + index + 1, list->items + index, (list->count++ - index) * sizeof *list->items);
    list->items[index] = item;
}

void fpv_list_add(FpvList *list, void *item)
{
    fpv_list_insert(list, list->count, item);
}

void fpv_list_add_once(FpvList *list, void *item)
{
    if (!fpv_list_has(list, item))
        fpv_list_add(list, item);
}

size_t fpv_list_index(const FpvList *list, const void *item)
{
    size_t index = 0;
    while (index < list->count && list->items[index] != item)
        index++;
    return index;
}

bool fpv_list_has(const FpvList *list, const void *item)
{
    return fpv_list_index(list, item) < list->count;
}

void fpv_list_remove_at(FpvList *list, size_t index)
{
    memmove(list->items + index, list->items + index + 1, (--list->count - index) * sizeof *list->items);
}

bool fpv_list_remove(FpvList *list, const void *item)
{
    const size_t index = fpv_list_index(list, item);
    if (index == list->count)
        return false;
    fpv_list_remove_at(list, index);
    return true;
}

void fpv_list_assign(FpvList *list, const FpvList *from)
{
    list->count = 0;
    for (size_t i = 0; i < from->count; i++)
        fpv_list_add(list, from->items[i]);
}

void fpv_list_clear(FpvList *list)
{
    free(list->items);
    *list = (FpvList){ 0 };
}
