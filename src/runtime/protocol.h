/* What our CUDA runtime, in an application's host, asks of fpverify over a stream socket.
 *
 * The runtime knows CUDA: its handles, its errors and which calls wait for which. fpverify knows memory,
 * kernels and order, and carries out each request as it comes. A request is followed by its payload, and so
 * is a reply. Only those marked "replied" have one, so a host can run ahead. It includes nothing of the
 * project's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In the host's environment: "SOCKET,MEMORY", two descriptors. The second is the file of mapped allocations.
 */
#define FPV_CHANNEL_VARIABLE "FPVERIFY_CHANNEL"
/* What LD_PRELOAD held before our libraries were put in front, if it was set. */
#define FPV_PRELOAD_VARIABLE "FPVERIFY_OWN_PRELOAD"

/* How the identifier of a unit's fatbin begins, if fpverify built it. The rest is host/image.h's to read. */
#define FPV_TAG_PREFIX "fpverify_"
/* The tag of the unit that holds the cuBLAS routines. */
#define FPV_BLAS_TAG FPV_TAG_PREFIX "cublas"

/* Streams, events and the like are timelines, which the runtime numbers as it pleases. Every operation comes
 * after all that its timeline and the host's have followed. */
enum { FPV_TIMELINE_HOST = 0, FPV_TIMELINE_ALL = 1 /* only as a leader */, FPV_FIRST_TIMELINE = 2 };

typedef enum {
    FPV_ASK_DEVICE, /* replied: `device` */
    /* Payload: the tags of units that are linked together, each with a NUL; an empty one for a unit that has
     * none. Images are numbered from 0 as they come, and compiled when they are first asked about. */
    FPV_ASK_IMAGE,
    FPV_ASK_NAME_FILE, /* payload: the path, with a NUL, of the library whose FpvCaller.file is `file` */
    FPV_ASK_KERNEL,    /* `image`; payload: its name as registered, with a NUL. Replied: `kernel`, and an
                          FpvParameterPlace for each parameter. */
    FPV_ASK_VARIABLE,  /* likewise. Replied: `memory`. */
    FPV_ASK_ALLOCATE, /* on `timeline`, if that is not the host's. Replied: `memory`, or FPV_STATUS_NO_MEMORY.
                       */
    FPV_ASK_FREE,     /* replied, with FPV_STATUS_INVALID unless `address` starts a live allocation */
    /* A side at address 0 is pageable memory, whose rows are the payload of the request or of the reply, with
     * no gaps. Replied, with FPV_STATUS_INVALID if a side is not all in one live allocation. */
    FPV_ASK_COPY,
    FPV_ASK_FILL,   /* `copy.to` and its extent. Replied likewise. */
    FPV_ASK_LAUNCH, /* payload: the parameters. It must be one that CUDA would take. Replied if `waits`, as it
                       must while any allocation is mapped. */
    FPV_ASK_MAKE_VIEW, /* replied: `handle`, or FPV_STATUS_INVALID */
    FPV_ASK_DROP_VIEW, /* `address` is the handle. Replied. */
    /* `timeline` comes after all that `follow.leader` has done. Replied if it is the host. A query that is
       the first to ask about some of that work is only told FPV_STATUS_NOT_READY. */
    FPV_ASK_FOLLOW,
    FPV_ASK_CALL_BACK, /* before and after a host function runs on `timeline`. Replied. */
    FPV_ASK_TOUCH,     /* the host has run into a guard at `address`. Replied. */
    FPV_ASK_RESET,     /* frees everything, forgets a failed launch, and starts variables anew. Replied. */
    /* Payload: a clause with a NUL, on a call that was refused. `timeline` is a number for the host's thread,
       or 0 if the error cannot be fetched. It is sent at once, since the host may crash for want of that
       call. */
    FPV_ASK_NOTE_REFUSAL,
    FPV_ASK_WITHDRAW_NOTE, /* that thread's last one: it has fetched or named the error */
    /* Payload: a clause with a NUL, such as "cudaIpcGetMemHandle is not served". fpverify ends the host. */
    FPV_ASK_GIVE_UP,
} FpvAskKind;

typedef enum {
    FPV_MEMORY_DEVICE,
    FPV_MEMORY_ARRAY,   /* texels row after row, with no gaps */
    FPV_MEMORY_MANAGED, /* this and the next are mapped: the host maps them at their own address */
    FPV_MEMORY_PINNED,
} FpvMemoryKind;

typedef struct {
    uint64_t address, row_pitch, slice_pitch; /* the pitches are in bytes */
} FpvCopySide;

/* A return address in one of the user's own files: the executable, which is 0, or a shared library. */
typedef struct {
    uint32_t file, offset;
} FpvCaller;

/* Unoptimised Thrust is a dozen calls deep. */
enum { FPV_CALLER_COUNT = 24 };

typedef struct {
    uint32_t kind;     /* FpvAskKind */
    uint32_t timeline; /* of a free, a copy, a fill, a launch or a follow */
    uint64_t payload_bytes;
    /* Innermost first, and then zeros. They give a line to a finding. */
    FpvCaller callers[FPV_CALLER_COUNT];
    union {
        uint64_t address;
        uint32_t file;
        bool has_returned; /* of a host function */
        struct {
            uint32_t kernel; /* or UINT32_MAX */
            bool loses_work; /* it would have run a kernel or moved bytes */
            bool has_code;   /* to return, which a <<<>>> has not */
        } refusal;
        struct {
            uint32_t number;
            bool is_managed; /* of a variable */
        } image;
        struct {
            uint64_t size_bytes;
            uint32_t kind; /* FpvMemoryKind */
        } allocate;
        struct {
            FpvCopySide to, from;
            uint64_t row_bytes, rows, slices;
            uint8_t value; /* of a fill */
        } copy;
        struct {
            uint32_t kernel, grid[3], block[3], cluster[3]; /* the last is zeros unless the launch gives it */
            uint64_t shared_bytes;
            bool waits, is_cooperative;
            bool has_more_heap, has_more_stack; /* than by default */
        } launch;
        struct { /* as FpvTexture in device/texture.h */
            uint64_t address, size[3], layers, pitch_bytes;
            uint32_t storage, rank, channels, modes[3];
            char type[8]; /* of a channel: "f32", "f16", "u8", "i16" */
            bool is_surface, is_filtered, is_normalised, reads_as_float;
        } view;
        struct {
            uint32_t leader;
            bool forgets; /* what it followed before, as an event does when it is recorded again */
            bool is_query;
        } follow;
    };
} FpvAsk;

/* From FPV_STATUS_ILLEGAL_ADDRESS on, a launch has failed. Then every reply says so until a reset, and
 * nothing more is carried out. */
typedef enum {
    FPV_STATUS_OK,
    FPV_STATUS_INVALID,
    FPV_STATUS_MISUSED, /* invalid, and a finding already */
    FPV_STATUS_NO_MEMORY,
    FPV_STATUS_NOT_READY,
    FPV_STATUS_ILLEGAL_ADDRESS,
    FPV_STATUS_MISALIGNED,
    FPV_STATUS_ASSERTED,
    FPV_STATUS_TRAPPED,
} FpvReplyStatus;

typedef struct {
    uint32_t offset_bytes, size_bytes;
} FpvParameterPlace;

/* Pages of a mapped allocation that are written by work which the host has not waited for: in all their
 * bytes, unless it has only one. The runtime protects them, and so sees the host read too early. */
typedef struct {
    uint64_t address, size_bytes;
} FpvGuard;

/* Each splits a mapping, and a process may have 65,530 of those. */
enum { FPV_MOST_GUARDS = 1024 };

typedef struct {
    uint32_t status; /* FpvReplyStatus */
    /* After the payload comes what kernels have printed since the last reply, for standard output; and then,
     * if they have changed, all the guards. */
    uint64_t payload_bytes, printed_bytes;
    bool has_guards;
    uint32_t guard_count;
    union {
        uint64_t handle;
        struct {
            char name[256];
            uint32_t target;          /* 90 for sm_90 */
            uint32_t multiprocessors; /* 0 for the emulator: those of the usual GPU of that target */
            uint64_t memory_bytes, used_bytes;
            uint64_t first_address, end_address; /* between which all allocations and variables lie */
        } device;
        struct {
            uint64_t address, size_bytes;
            uint64_t file_offset; /* of a mapped one. It and the address are multiples of 64 KiB. */
            uint32_t kind;        /* FpvMemoryKind */
        } memory;
        struct {
            uint32_t number, registers, shared_bytes, local_bytes;
            uint32_t max_threads, required_threads[3], required_cluster[3], max_cluster_blocks; /* or zeros */
            uint32_t ptx_target, target; /* 75 for compute_75 and sm_75 */
        } kernel;
    };
} FpvReply;
