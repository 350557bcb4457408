/* The kernel as a control-flow graph, whose nodes are basic blocks, and the passes over it.
 *
 * The graph can be run as it stands at every stage. In single-assignment form a register is a value, with
 * one definition that dominates its uses, or a variable, which only plain movs touch. Where paths join,
 * each writes a variable as it ends and the join reads it into a value. So a pass that moves edges or
 * copies nodes has nothing to keep up: it leaves ordinary code, which is put in that form again. */
#pragma once

#include "ir/emit.h"
#include "ir/liveness.h"

typedef struct FpvNode FpvNode;

typedef struct FpvLoop {
    struct FpvLoop *outer;
    FpvNode *header, *preheader, *latch; /* the last two are the only way in and the only way round */
    unsigned depth, node_count;          /* the count takes in inner loops, whose nodes follow the header */
    bool has_inner;
    unsigned cursor; /* private */
} FpvLoop;

struct FpvNode {
    GPtrArray *code;       /* FpvInstruction: no labels or branches and, until layout, no guards */
    FpvOperand condition;  /* FPV_OPERAND_NONE, or a predicate: next[0] if it holds, else next[1] */
    FpvNode *next[2];      /* none after an exit or a trap */
    FpvInstruction branch; /* only its place */

    bool is_new_edge; /* until it is ordered: it goes right after its branch */

    /* Set by fpv_cfg_analyse. */
    unsigned index;
    GPtrArray *previous;
    FpvNode *dominator;
    unsigned tree_index, tree_size; /* in a preorder of the dominator tree */
    FpvLoop *loop;                  /* the innermost, or NULL */
};

typedef struct FpvCfg {
    FpvProgram *program;
    GPtrArray *nodes; /* the entry first; in reverse post-order, with each loop in one piece */
    FpvGraph *edges;  /* among their indices, as they were last ordered */
    GPtrArray *loops;
    GPtrArray *instructions; /* owns them */
    bool *is_pinned;         /* registers that functions outside the graph use too: always variables */
    unsigned pinned_count;
    unsigned first_join, end_join; /* the variables of joins are numbered in one run */
    /* The walks that can take quadratic time, as with thousands of values live across thousands of
     * branches, count their steps. Once none are left each pass stops short, and the graph is worthless. */
    int64_t steps_left;
} FpvCfg;

static inline bool fpv_cfg_is_spent(const FpvCfg *graph)
{
    return graph->steps_left < 0;
}

#define FPV_NODE(graph, i) ((FpvNode *)(graph)->nodes->pdata[i])
#define FPV_INSTRUCTION(node, i) ((FpvInstruction *)(node)->code->pdata[i])

static inline GArray *fpv_function_code(const FpvProgram *program, unsigned function)
{
    return ((const FpvFunction *)program->functions->pdata[function])->code;
}

static inline bool fpv_is_pinned(const FpvCfg *graph, FpvOperand operand)
{
    return fpv_is_register(operand) && operand.value < graph->pinned_count && graph->is_pinned[operand.value];
}

static inline bool fpv_is_join(const FpvCfg *graph, FpvOperand operand)
{
    return fpv_is_register(operand) && operand.value >= graph->first_join && operand.value < graph->end_join;
}

/* Whether it only gives a value another name. */
static inline bool fpv_is_copy(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_MOV && !(instruction->modifiers & FPV_MOD_FRAME) &&
           !instruction->doubt && instruction->sources[0].kind != FPV_OPERAND_SPECIAL &&
           !instruction->sources[0].negated;
}

static inline bool fpv_dominates(const FpvNode *a, const FpvNode *b)
{
    return b->tree_index - a->tree_index < a->tree_size;
}

static inline bool fpv_loop_holds(const FpvLoop *loop, const FpvNode *node)
{
    return node->index - loop->header->index < loop->node_count;
}

static inline unsigned fpv_loop_depth(const FpvNode *node)
{
    return node->loop ? node->loop->depth : 0;
}

/* graph.c */
FpvCfg *fpv_cfg_new(FpvProgram *program);
void fpv_cfg_free(FpvCfg *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvCfg, fpv_cfg_free)
FpvNode *fpv_cfg_add_node(FpvCfg *graph, FpvNode *next);
void fpv_node_free(FpvNode *node);
/* Writes at the end of `node`, or nowhere if that is NULL, with the place of `origin`. */
FpvEmitter fpv_cfg_emitter(FpvCfg *graph, FpvNode *node, const FpvInstruction *origin);
FpvInstruction *fpv_cfg_add_copy(FpvCfg *graph, FpvNode *node, const FpvInstruction *original);
void fpv_cfg_add_move(FpvCfg *graph, FpvNode *node, FpvOperand to, FpvOperand from,
                      const FpvInstruction *origin);
/* These replace the way in which a node ends. */
void fpv_node_jump(FpvNode *node, FpvNode *to);
void fpv_node_end_like(FpvNode *node, const FpvNode *other);
/* Leaves the node empty. */
GPtrArray *fpv_node_take_code(FpvNode *node);

/* analyse.c. Ordering drops what cannot be reached, and sets only `edges`, `index` and `previous`. Analysing,
 * and so shaping, fail once the graph is spent. */
void fpv_cfg_order(FpvCfg *graph);
bool fpv_cfg_analyse(FpvCfg *graph);
/* Instruction i of the ordered graph, counting each node's end as one, reads at position 2i and writes at
 * 2i + 1. Reads that a result must not overwrite are at 2i + 1 too. A node's condition has no instruction. */
FpvLiveness *fpv_liveness_of_registers(FpvCfg *graph);

/* shape.c */
void fpv_cfg_merge_nodes(FpvCfg *graph);
/* Merges, gives each loop a preheader and a latch, lets no branch lead straight to a join, and analyses. */
bool fpv_cfg_shape(FpvCfg *graph);

/* The passes. Those that return true may have left the graph out of shape and of single-assignment form. */
void fpv_cfg_watch_unset(FpvCfg *graph); /* comes first, and leaves it so too */
void fpv_cfg_rename(FpvCfg *graph);
bool fpv_cfg_simplify(FpvCfg *graph, bool rewrites_addresses);
void fpv_cfg_remove_dead(FpvCfg *graph);
bool fpv_cfg_promote(FpvCfg *graph);
bool fpv_cfg_unroll(FpvCfg *graph);
bool fpv_cfg_join_shuffles(FpvCfg *graph);
/* These two come last, in this order. The first renumbers the program's registers unless the graph is spent,
 * and the second must then replace the kernel's code. */
void fpv_cfg_allocate(FpvCfg *graph);
void fpv_cfg_lay_out(FpvCfg *graph);

/* optimise.c: as fpv_program_optimise, with a last pass of the caller's, which may be NULL, over the kernel's
 * graph once that is simple. False if the kernel was only inlined, so that the pass came to nothing. */
bool fpv_run_passes(FpvProgram *program, bool watches_unset, void (*last_pass)(FpvCfg *graph));

/* inline.c */
/* Copies into the kernel each call of a function that is not recursive, until the kernel has grown past
 * a limit, and drops the functions that are no longer called. Copies share their registers. */
void fpv_inline_calls(FpvProgram *program);

void fpv_drop_uncalled(FpvProgram *program);

/* fold.c */
/* Whether it is integer or bit work with one result, which depends on its operands alone. */
bool fpv_is_integer_work(const FpvInstruction *instruction);

/* The result for these immediate sources, if it is an instruction that we fold. */
bool fpv_fold_integers(uint64_t *result, const FpvInstruction *instruction, const FpvOperand *sources);

/* Whether it wraps at its type's width, with no saturation, packing, carry or high half. */
static inline bool fpv_is_plain(const FpvInstruction *instruction)
{
    const FpvOpcode opcode = instruction->opcode;
    bool has_carry = (opcode == FPV_OP_ADD || opcode == FPV_OP_SUB || opcode == FPV_OP_MAD) &&
                     instruction->sources[instruction->source_count - 1].bits == 1;
    return fpv_is_integer_work(instruction) && !has_carry &&
           !(instruction->modifiers & ~(FPV_MOD_UNTYPED | FPV_MOD_WIDE));
}
