/* Work for the device, and the streams and graphs that put it in order. */
#pragma once

#include "runtime/cudart/device.h"

typedef struct {
    FpvKernel *kernel;
    dim3 grid, block;
    unsigned cluster[3]; /* or zeros */
    size_t shared_bytes;
    bool is_cooperative;
    unsigned char *parameters; /* owned */
} FpvLaunchWork;

typedef struct {
    FpvCopySide to, from; /* with the host's own addresses for pageable memory */
    size_t row_bytes, rows, slices;
    struct cudaMemcpy3DParms given; /* for a graph's node to tell */
} FpvCopyWork;

typedef struct {
    FpvCopySide to;
    size_t row_bytes, rows, slices;
    unsigned value, element_bytes;
} FpvFillWork;

/* What a call puts in a stream, or a node holds. */
typedef struct {
    enum cudaGraphNodeType type;
    FpvCaller callers[FPV_CALLER_COUNT];
    union {
        FpvLaunchWork launch;
        FpvCopyWork copy;
        FpvFillWork fill;
        struct cudaHostNodeParams host;
        cudaGraph_t child; /* owned */
        cudaEvent_t event;
        struct cudaMemAllocNodeParams memory; /* of an allocation; a free has only the address */
    };
} FpvWork;

/* work.c */
FpvWork fpv_work_copy(const FpvWork *work);
void fpv_work_clear(FpvWork *work);
cudaError_t fpv_perform(const FpvWork *work, uint32_t timeline);
/* Performs it in a stream, or captures it. */
cudaError_t fpv_submit(const FpvWork *work, cudaStream_t stream);
/* Time on the device is counted in work done, so that each run sees the same. */
extern uint64_t fpv_work_count;

/* Each pair makes work from a call's arguments, refusing what CUDA would, and performs it. */
cudaError_t fpv_make_launch(FpvWork *work, const struct cudaKernelNodeParams *given);
cudaError_t fpv_perform_launch(const FpvWork *work, uint32_t timeline);
cudaError_t fpv_make_copy(FpvWork *work, const struct cudaMemcpy3DParms *given);
cudaError_t fpv_perform_copy(const FpvWork *work, uint32_t timeline);
cudaError_t fpv_make_fill(FpvWork *work, const struct cudaMemsetParams *given);
cudaError_t fpv_perform_fill(const FpvWork *work, uint32_t timeline);
cudaError_t fpv_perform_host_function(const FpvWork *work, uint32_t timeline);
cudaError_t fpv_perform_graph(cudaGraph_t graph, uint32_t timeline);

/* launch.c */
void fpv_set_launch_attribute(FpvLaunchWork *launch, cudaLaunchAttributeID id,
                              const cudaLaunchAttributeValue *value);

/* geometry.c */
cudaError_t fpv_judge_launch(const FpvLaunchWork *launch);

/* copy.c */
struct cudaMemcpy3DParms fpv_rows_to_copy(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                          size_t row_bytes, size_t rows, enum cudaMemcpyKind kind);
cudaError_t fpv_make_linear_copy(FpvWork *work, void *to, const void *from, size_t size_bytes,
                                 enum cudaMemcpyKind kind);
cudaError_t fpv_make_copy_to_symbol(FpvWork *work, const void *symbol, const void *from, size_t size_bytes,
                                    size_t offset_bytes, enum cudaMemcpyKind kind);
cudaError_t fpv_make_copy_from_symbol(FpvWork *work, void *to, const void *symbol, size_t size_bytes,
                                      size_t offset_bytes, enum cudaMemcpyKind kind);
cudaError_t fpv_submit_copy(const FpvWork *work, cudaStream_t stream, bool is_async);

/* timeline.c */
uint32_t fpv_timeline_new(void);
/* `is_done`: the host has waited for all that was performed on it. */
void fpv_timeline_free(uint32_t timeline, bool is_done);
void fpv_follow(uint32_t timeline, uint32_t leader);
/* Makes a timeline stand for where the leader is now, and nothing else. */
void fpv_mark(uint32_t timeline, uint32_t leader);
/* The host waits, and what kernels printed comes out. */
cudaError_t fpv_wait_for(uint32_t leader);
/* A query is as good as a wait, unless it is told cudaErrorNotReady. */
cudaError_t fpv_wait_or_query(uint32_t leader, bool is_query);

/* stream.c */

typedef struct FpvCapture FpvCapture;

struct CUstream_st {
    uint32_t timeline;
    unsigned flags;
    int priority;
    unsigned long long id;
    bool is_done;            /* as fpv_timeline_free has it */
    bool is_ahead_of_legacy; /* it blocks that stream, which has yet to follow its latest work */
    bool is_behind_legacy;   /* the other way round */
    cudaLaunchAttributeValue window;
    FpvCapture *capture; /* or NULL */
    FpvList tail;        /* the nodes after which the next one is captured */
};

extern FpvList fpv_streams;

/* Replaces a handle, which may stand for a default stream, by the stream. */
cudaError_t fpv_find_stream(cudaStream_t *stream);
bool fpv_is_legacy(cudaStream_t stream);
/* Before any action in a stream that is not being captured: the rules of the legacy default stream. */
cudaError_t fpv_take_turn(cudaStream_t stream);
void fpv_streams_reset(void);

/* event.c */

struct CUevent_st {
    uint32_t timeline;
    unsigned flags;
    bool is_recorded;
    uint64_t work_count, record_count; /* when it was */
    unsigned long long capture_id;     /* 0 unless that was in a capture */
    FpvList tail;                      /* of its stream then */
};

void fpv_record(cudaEvent_t event, uint32_t timeline);

/* capture.c */
cudaError_t fpv_capture_work(cudaStream_t stream, const FpvWork *work);
cudaError_t fpv_capture_record(cudaStream_t stream, cudaEvent_t event);
cudaError_t fpv_capture_wait(cudaStream_t stream, cudaEvent_t event);
/* Spoils a capture, and returns the error. */
cudaError_t fpv_capture_fail(FpvCapture *capture, cudaError_t error);
void fpv_spoil_capture_of(cudaStream_t stream); /* if it is a stream, and has one */
FpvCapture *fpv_capture_of_event(cudaEvent_t event);
/* Fails if a capture forbids this thread the calls that might wait for the whole device. */
cudaError_t fpv_check_unsafe_call(void);
void fpv_captures_reset(void);

/* graph.c */

struct CUgraph_st {
    FpvList nodes;
};

struct CUgraphNode_st {
    cudaGraph_t graph;
    FpvWork work;
    FpvList before, after; /* its dependencies and dependents */
    unsigned long long id;
    unsigned long long original_id; /* of the node that it is a clone of */
    cudaGraphNode_t partner;        /* while graphs are walked */
    void **arguments;               /* what cudaGraphKernelNodeGetParams gave last */
    /* In an executable graph. A node's own timeline is used only if it starts a branch. */
    bool is_disabled;
    uint32_t own_timeline, timeline, end_mark;
};

cudaGraph_t fpv_graph_clone(cudaGraph_t graph);
void fpv_graph_free(cudaGraph_t graph);
/* The node gets a copy of the work. */
cudaError_t fpv_add_node(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *before,
                         size_t count, const FpvWork *work);
/* NULL if it has none. */
cudaGraphNode_t fpv_clone_of_node(cudaGraph_t clone, cudaGraphNode_t original);

/* executable.c: the node that stands for one of the graph that was instantiated. */
cudaError_t fpv_find_executable_node(cudaGraphNode_t *node, cudaGraphExec_t executable);
/* Makes a graph ready to be performed. False if it has a cycle. */
bool fpv_graph_sort(cudaGraph_t graph);

/* pool.c */
cudaError_t fpv_make_allocation(FpvWork *work, size_t size_bytes);
cudaError_t fpv_make_free(FpvWork *work, void *start);
