/* The instructions of all of a job's programs, and what flows between them. */
#pragma once

#include "base/each.h"
#include "ir/program.h"

/* Every instruction of an array of FpvProgram, in order. `break` leaves only one function. */
#define FPV_EACH_IN_CODE(instruction, programs)                                                              \
    FPV_EACH(const FpvProgram, program_, programs)                                                           \
        FPV_EACH(const FpvFunction, function_, program_->functions)                                          \
            FPV_EACH_IN(FpvInstruction, instruction, function_->code)

typedef bool (*FpvInstructionTest)(const FpvInstruction *instruction);

/* Whether it rounds, converts or compares floats. */
bool fpv_is_float_work(const FpvInstruction *instruction);
bool fpv_is_library_call(const FpvInstruction *instruction);

/* FpvPlace, sorted: the lines that hold an instruction which passes the test. */
GArray *fpv_code_places(const GPtrArray *programs, FpvInstructionTest test);
/* The index of a place in such a list, or -1. */
int fpv_places_find(const GArray *places, FpvPlace place);

static inline FpvPlace fpv_place_at(const GArray *places, unsigned index)
{
    return g_array_index(places, FpvPlace, index);
}

/* What an instruction shares with its copies, such as those that the emulator runs. */
void *fpv_instruction_key(const FpvInstruction *instruction);
/* A set of instructions that holds their copies too. */
GHashTable *fpv_instruction_set_new(void);
void fpv_instruction_set_add(GHashTable *set, const FpvInstruction *instruction);
bool fpv_instruction_set_has(GHashTable *set, const FpvInstruction *instruction);

/* Adds to a set every instruction whose result may flow into an operand of one of `users`, a set of pointers
 * into these programs. Addresses and branches carry no flow, and a load may see any store
 * that can run before it. `repeats`: the launches run more than once. */
void fpv_add_feeders(GHashTable *set, const GPtrArray *programs, bool repeats, GHashTable *users);
