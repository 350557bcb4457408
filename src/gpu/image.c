/* The driver prints a kernel's text to the process's standard output, which is not ours to write to or to
 * redirect. Taking the calls out of the PTX would change what ptxas fuses. So the symbol that they go to is
 * renamed instead, to another that the driver supplies: malloc takes the format's address for a size, which
 * no heap has, and returns 0. So a kernel that uses what printf returns must not run here. */
#include "gpu/device.h"

#include <gelf.h>
#include <string.h>

static const char loud[] = "\0vprintf", silent[sizeof loud] = "\0malloc";

GBytes *fpv_gpu_silent_image(GBytes *cubin)
{
    const size_t size = g_bytes_get_size(cubin);
    if (!memmem(g_bytes_get_data(cubin, NULL), size, loud, sizeof loud))
        return g_bytes_ref(cubin);
    char *image = g_memdup2(g_bytes_get_data(cubin, NULL), size);
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(image, size);
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_STRTAB || header.sh_offset > size ||
            header.sh_size > size - header.sh_offset)
            continue;
        for (char *name; (name = memmem(image + header.sh_offset, header.sh_size, loud, sizeof loud));)
            memcpy(name, silent, sizeof silent);
    }
    elf_end(elf);
    return g_bytes_new_take(image, size);
}
