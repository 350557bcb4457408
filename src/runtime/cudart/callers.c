/* Where in the user's code a call comes from. */
#include "runtime/cudart/call.h"

#include <execinfo.h>
#include <link.h>

typedef struct {
    uintptr_t bias, start, end;
    uint32_t file;
    bool is_users;
} LoadedFile;

static FpvList loaded_files;

/* The system's libraries and ours have no lines, and would only crowd out those that have. */
static bool is_users_library(const char *path)
{
    const char *name = strrchr(path, '/');
    return name && strncmp(path, "/lib", strlen("/lib")) != 0 &&
           strncmp(path, "/usr/lib", strlen("/usr/lib")) != 0 && !strstr(name, "/libcudart.") &&
           !strstr(name, "/libcublas.") && !strstr(name, "/libcuda.");
}

/* Its number is a hash of its path, so that it is the same in each run of the host. */
static uint32_t announce_library(const char *name)
{
    char *resolved = realpath(name, NULL);
    const char *path = resolved ? resolved : name;
    FpvAsk ask = { .kind = FPV_ASK_NAME_FILE, .payload_bytes = strlen(path) + 1 };
    for (const char *at = path; *at; at++)
        ask.file = (ask.file ^ (unsigned char)*at) * 16777619U;
    ask.file |= 1;
    fpv_queue(&ask, path);
    free(resolved);
    return ask.file;
}

static int add_file_if_it_holds(struct dl_phdr_info *object, size_t size_bytes, void *address)
{
    (void)size_bytes;
    LoadedFile file = { .bias = object->dlpi_addr, .start = UINTPTR_MAX };
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++) {
        const uintptr_t start = object->dlpi_addr + part->p_vaddr;
        if (part->p_type != PT_LOAD)
            continue;
        file.start = start < file.start ? start : file.start;
        file.end = start + part->p_memsz;
    }
    if ((uintptr_t)address < file.start || (uintptr_t)address >= file.end)
        return false;
    const bool is_executable = !*object->dlpi_name;
    file.is_users = is_executable || is_users_library(object->dlpi_name);
    file.file = file.is_users && !is_executable ? announce_library(object->dlpi_name) : 0;
    fpv_list_add(&loaded_files, fpv_duplicate(&file, sizeof file));
    return true;
}

static const LoadedFile *file_at(void *address)
{
    const LoadedFile *file;
    FPV_EACH(file, loaded_files)
        if ((uintptr_t)address >= file->start && (uintptr_t)address < file->end)
            return file;
    return dl_iterate_phdr(add_file_if_it_holds, address) ? loaded_files.items[loaded_files.count - 1] : NULL;
}

void fpv_find_callers(FpvCaller callers[FPV_CALLER_COUNT])
{
    void *frames[2 * FPV_CALLER_COUNT];
    const int depth = backtrace(frames, FPV_COUNT(frames));
    memset(callers, 0, FPV_CALLER_COUNT * sizeof *callers);
    for (int i = 0, count = 0; i < depth && count < FPV_CALLER_COUNT; i++) {
        const LoadedFile *file = file_at(frames[i]);
        if (file && file->is_users)
            callers[count++] = (FpvCaller){ file->file, (uint32_t)((uintptr_t)frames[i] - file->bias) };
    }
}
