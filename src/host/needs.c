#include "host/needs.h"

#include "runtime/fatbin.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

typedef struct {
    FpvNeeds *needs;
    GRegex *cuda_library, *cuda_function;
    GHashTable *paths; /* by soname, of the libraries that have yet to be read */
} Reader;

/* One ELF file. */
typedef struct {
    Reader *reader;
    Elf *elf;
    GHashTable *owners; /* by the number of a version, the soname that it is asked of */
    GPtrArray *own_libraries;
} Object;

static int by_text(const void *a, const void *b, void *unused)
{
    (void)unused;
    return strcmp(a, b);
}

static GTree *tree_new(GDestroyNotify free_value)
{
    return g_tree_new_full(by_text, NULL, g_free, free_value);
}

static bool matches(const GRegex *pattern, const char *text)
{
    return text && g_regex_match(pattern, text, 0, NULL);
}

static GTree *versions_of(FpvNeeds *needs, const char *soname)
{
    if (!g_tree_lookup(needs->libraries, soname))
        g_tree_insert(needs->libraries, g_strdup(soname), tree_new(NULL));
    return g_tree_lookup(needs->libraries, soname);
}

/* The contents of the first section of a type, and the number of the one with its strings. */
static Elf_Data *section_of_type(Elf *elf, GElf_Word type, size_t *strings)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == type) {
            *strings = header.sh_link;
            return elf_getdata(section, NULL);
        }
    return NULL;
}

static void read_libraries(Object *object)
{
    size_t strings = 0;
    Elf_Data *data = section_of_type(object->elf, SHT_DYNAMIC, &strings);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
        char *soname = entry.d_tag == DT_NEEDED ? elf_strptr(object->elf, strings, entry.d_un.d_val) : NULL;
        if (matches(object->reader->cuda_library, soname))
            versions_of(object->reader->needs, soname);
        else if (soname)
            g_ptr_array_add(object->own_libraries, soname);
    }
}

static void read_versions(Object *object)
{
    size_t strings = 0;
    Elf_Data *data = section_of_type(object->elf, SHT_GNU_verneed, &strings);
    GElf_Verneed file;
    GElf_Vernaux version;
    for (int at = 0; gelf_getverneed(data, at, &file); at = (int)(at + file.vn_next)) {
        char *soname = elf_strptr(object->elf, strings, file.vn_file);
        int next = (int)(at + file.vn_aux);
        for (unsigned i = 0; i < file.vn_cnt && gelf_getvernaux(data, next, &version); i++) {
            const char *name = elf_strptr(object->elf, strings, version.vna_name);
            g_hash_table_insert(object->owners, GUINT_TO_POINTER(version.vna_other), soname);
            if (name && matches(object->reader->cuda_library, soname))
                g_tree_insert(versions_of(object->reader->needs, soname), g_strdup(name), NULL);
            next = (int)(next + version.vna_next);
        }
        if ((int)file.vn_next <= 0)
            break;
    }
}

static void read_symbols(Object *object)
{
    const Reader *reader = object->reader;
    size_t strings = 0;
    Elf_Data *versions = section_of_type(object->elf, SHT_GNU_versym, &strings);
    Elf_Data *symbols = section_of_type(object->elf, SHT_DYNSYM, &strings);
    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(object->elf, strings, symbol.st_name), *owner = NULL;
        GElf_Versym version;
        if (gelf_getversym(versions, i, &version))
            owner = g_hash_table_lookup(object->owners, GUINT_TO_POINTER(version));
        /* Most of the names are C++'s, and this spares them the pattern. */
        if (!name || (!owner && g_str_has_prefix(name, "_Z")) ||
            !(owner ? matches(reader->cuda_library, owner) : matches(reader->cuda_function, name)))
            continue;
        g_tree_insert(symbol.st_shndx == SHN_UNDEF ? reader->needs->imports : reader->needs->exports,
                      g_strdup(name), g_strdup(owner ? owner : ""));
    }
}

static void read_fatbins(FpvNeeds *needs, const unsigned char *bytes, size_t size_bytes)
{
    enum { ALIGN_BYTES = 8 };
    for (size_t at = 0; at < size_bytes; at += MAX(fpv_fatbin_size(bytes + at, size_bytes - at), ALIGN_BYTES))
        needs->has_tag |= fpv_fatbin_tag(bytes + at, size_bytes - at).length > 0;
}

static bool holds(const Elf_Data *data, const char *text)
{
    return memmem(data->d_buf, data->d_size, text, strlen(text));
}

/* A static runtime has no symbol that outlasts `strip`, but it names its errors and the driver. */
static void read_contents(Object *object, const char *path)
{
    FpvNeeds *needs = object->reader->needs;
    size_t names = 0;
    GElf_Shdr header;
    elf_getshdrstrndx(object->elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(object->elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(object->elf, names, header.sh_name) : NULL;
        const Elf_Data *data = name ? elf_rawdata(section, NULL) : NULL;
        if (!data || !data->d_buf)
            continue;
        if (g_str_equal(name, ".nv_fatbin") || g_str_equal(name, "__nv_relfatbin"))
            read_fatbins(needs, data->d_buf, data->d_size);
        if (g_str_equal(name, ".rodata") && !needs->with_static_runtime &&
            holds(data, "cudaErrorCudartUnloading") && holds(data, "libcuda.so.1") &&
            holds(data, "cuDevicePrimaryCtxRetain"))
            needs->with_static_runtime = g_strdup(path);
    }
}

static Elf *open_elf(const char *path)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    g_autoptr(Elf) elf = file >= 0 ? elf_begin(file, ELF_C_READ_MMAP, NULL) : NULL;
    const bool is_read = elf && elf_kind(elf) == ELF_K_ELF && elf_cntl(elf, ELF_C_FDREAD) == 0;
    if (file >= 0)
        close(file);
    return is_read ? g_steal_pointer(&elf) : NULL;
}

/* And its own libraries, each once. */
static void read_object(Reader *reader, const char *path)
{
    g_autoptr(Elf) elf = open_elf(path);
    g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) own_libraries = g_ptr_array_new();
    Object object = { .reader = reader, .elf = elf, .owners = owners, .own_libraries = own_libraries };
    if (!elf)
        return;
    read_libraries(&object);
    read_versions(&object);
    read_symbols(&object);
    read_contents(&object, path);
    for (unsigned i = 0; reader->paths && i < own_libraries->len; i++) {
        g_autofree char *library = g_strdup(g_hash_table_lookup(reader->paths, own_libraries->pdata[i]));
        if (g_hash_table_remove(reader->paths, own_libraries->pdata[i]))
            read_object(reader, library);
    }
}

static void drop_met_imports(FpvNeeds *needs)
{
    for (GTreeNode *node = g_tree_node_first(needs->exports); node; node = g_tree_node_next(node))
        g_tree_remove(needs->imports, g_tree_node_key(node));
}

static void read_files(FpvNeeds *needs, const char *path, GHashTable *paths)
{
    g_autoptr(GRegex) library = g_regex_new(
        "^lib(cuda|cudart|cublas(Lt)?|cufftw?|cufile|curand|cusparse(Lt)?|cusolver(Mg)?|cudnn\\w*|"
        "cutensor\\w*|"
        "cudss|cupti|nccl|npp\\w+|nvrtc|nvJitLink|nvjpeg\\w*|nvblas|nvshmem\\w*|nvidia-ml)\\.so[.0-9]*$",
        G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) function = g_regex_new("^(__cuda|(cu|cuda|cublas|cufft|curand|cusparse|cusolver|cudnn|"
                                             "cutensor|cudss|cupti|p?nccl|npp[is]?|nvrtc|"
                                             "nvJitLink|nvjpeg|nvml)[A-Z])",
                                             G_REGEX_RAW, 0, NULL);
    read_object(&(Reader){ needs, library, function, paths }, path);
    drop_met_imports(needs);
}

static bool is_dynamic(Elf *elf)
{
    GElf_Phdr part;
    for (int i = 0; gelf_getphdr(elf, i, &part); i++)
        if (part.p_type == PT_INTERP)
            return true;
    return false;
}

/* The loader knows where it would find each, and tells without running any of them. */
static GHashTable *find_libraries(const char *path, const char *name, const char *folder, GError **error)
{
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LD_TRACE_LOADED_OBJECTS", "1", true);
    g_autofree char *listing = NULL;
    g_autoptr(GError) cause = NULL;
    if (!g_spawn_sync(folder, (char *[]){ (char *)path, NULL }, environment, G_SPAWN_STDERR_TO_DEV_NULL, NULL,
                      NULL, &listing, NULL, NULL, &cause))
        return fpv_fail_null(error, FPV_ERROR_INPUT, "cannot run %s: %s", name, cause->message);
    GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GRegex) line =
        g_regex_new("^\t(?:(.+) => )?(.+) \\(0x\\w+\\)$", G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *base = g_canonicalize_filename(folder ? folder : ".", NULL);
    for (g_regex_match(line, listing, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *soname = g_match_info_fetch(match, 1), *found = g_match_info_fetch(match, 2);
        g_hash_table_insert(paths, g_strdup(*soname ? soname : found), g_canonicalize_filename(found, base));
    }
    return paths;
}

FpvNeeds *fpv_needs_new(const char *path, const char *name, const char *folder, GError **error)
{
    g_autoptr(Elf) elf = open_elf(path);
    if (!elf)
        return fpv_fail_null(error, FPV_ERROR_INPUT,
                             "%s is a script or some other file, not a compiled program: name the executable "
                             "that makes the CUDA calls, with its arguments",
                             name);
    g_autoptr(GHashTable) paths = NULL;
    if (is_dynamic(elf) && !(paths = find_libraries(path, name, folder, error)))
        return NULL;
    FpvNeeds *needs = g_new0(FpvNeeds, 1);
    needs->libraries = tree_new((GDestroyNotify)g_tree_unref);
    needs->imports = tree_new(g_free);
    needs->exports = tree_new(g_free);
    read_files(needs, path, paths);
    return needs;
}

static void read_exports(GTree *exports, const char *library)
{
    g_autoptr(GTree) imports = tree_new(g_free), libraries = tree_new((GDestroyNotify)g_tree_unref);
    FpvNeeds its = { .libraries = libraries, .imports = imports, .exports = exports };
    read_files(&its, library, NULL);
    g_free(its.with_static_runtime);
}

void fpv_needs_add_all(FpvNeeds *needs, const char *library)
{
    read_exports(needs->imports, library);
}

void fpv_needs_meet(FpvNeeds *needs, const char *library)
{
    read_exports(needs->exports, library);
    drop_met_imports(needs);
}

void fpv_needs_free(FpvNeeds *needs)
{
    g_tree_unref(needs->libraries);
    g_tree_unref(needs->imports);
    g_tree_unref(needs->exports);
    g_free(needs->with_static_runtime);
    g_free(needs);
}
