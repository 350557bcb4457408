/* The stages of a verification, which verify.c puts in order. */
#pragma once

#include "base/clock.h"
#include "ptx/signature.h"
#include "tools/memcheck/garbage.h"
#include "verify/verify.h"

static inline unsigned fpv_verification_output(const FpvVerification *verification, unsigned index)
{
    return g_array_index(verification->outputs, unsigned, index);
}

/* NULL has none. */
static inline bool fpv_exact_has_state(const FpvExact *exact, FpvExactState state)
{
    return exact && fpv_exact_count_state(exact, state) > 0;
}

/* link.c. Fills `exact_programs`. */
bool fpv_link_and_check(FpvVerification *verification, GError **error);
/* The programs from one of the exact builds, once the job's launches are found to suit them. Messages
 * go by the kernels of `named`, and by `signatures` unless that is NULL. */
GPtrArray *fpv_link_checked(const FpvVerification *verification, const FpvBinary *exact, const FpvJob *job,
                            const FpvBinary *named, FpvSignatures *signatures, GError **error);
bool fpv_exact_programs_have(const FpvVerification *verification, bool (*is_wanted)(const FpvInstruction *));

/* parameters.c. Finds the parameter that each buffer is passed as, once the launches suit their kernels. */
void fpv_name_parameters(FpvVerification *verification, FpvSignatures *signatures);
/* "y" or "grid.data"; NULL if it is not known. */
const char *fpv_buffer_parameter(const FpvVerification *verification, unsigned buffer);
/* Ends a message about a buffer that is named only by its position with its parameter. Takes `message`. */
char *fpv_mention_parameter(char *message, const FpvVerification *verification, const char *buffer_name);

/* placed.c. Has the programs linked with each variable that a buffer stands for at that buffer's address. */
bool fpv_place_stated_variables(FpvVerification *verification, GError **error);

/* foreign_floats.c. After the exact run, which tells what a buffer's elements are taken for. */
bool fpv_check_foreign_floats(FpvVerification *verification, GError **error);

/* variables.c. Gives the job a buffer for each variable that the exact programs reach. */
bool fpv_bind_variables(FpvVerification *verification, GError **error);
/* After a change to `extended_job`. */
void fpv_record_runs(FpvVerification *verification);
/* Once the builds have run. Of one that is written and is no output, a note says why. */
bool fpv_variable_is_output(FpvVerification *verification, unsigned buffer);
/* NULL for a buffer that is no variable, or whose declaration is not known. */
const FpvDeclared *fpv_verification_declared(const FpvVerification *verification, unsigned buffer);

/* retype.c. After an exact run: gives the type of a float to each variable of integers that holds one.
 * Returns whether there was any, and so whether the exact run must be made again. */
bool fpv_retype_variables(FpvVerification *verification);

/* own_nans.c. Once the outputs are chosen: makes wrong the NaNs that only look like those of the inputs. */
bool fpv_find_own_nans(FpvVerification *verification, GError **error);

/* beside_sample.c. Reports a race between the sampled blocks and some others. */
void fpv_check_beside_sample(FpvVerification *verification);

/* other_orders.c. Once the builds have run: reports the faults that another order of threads brings out, and
 * leaves undecided what it changes. */
bool fpv_check_other_orders(FpvVerification *verification, GError **error);
/* After that: whether a build may round otherwise in another order. */
bool fpv_order_moves_bits(const FpvVerification *verification);
/* order_dependence.c. Once the runs are measured: says for which order their figures hold. */
bool fpv_report_orders(FpvVerification *verification, GError **error);

/* other_code.c. As fpv_check_other_code, for the verification's own job. The code for another architecture
 * can be verified by itself, so that must also have the same faults and leave the same elements undecided. */
bool fpv_check_shared_exact(const FpvVerification *verification, const FpvExactOptions *options,
                            const FpvExactRun *run, GError **error);

/* printing.c */
bool fpv_show_printing(FpvVerification *verification, GError **error);

/* probe.c. Whether the kernels compute with what a buffer holds at the start, other than by adding to it,
 * taking a maximum or a minimum with it, or setting bits in it. The builds must have run. */
bool fpv_computes_with_start(const FpvVerification *verification, unsigned buffer);

/* fragments.c. `programs` are those of the run, and are rewritten. */
void fpv_doubt_what_layout_decides(const FpvVerification *verification, const FpvFaultyRun *faulty,
                                   const GPtrArray *programs);

/* tensor_maps.c. Skips the elements of those that a buffer ends with. Returns whether it has no other result.
 */
bool fpv_set_maps_apart(FpvVerification *verification, unsigned buffer);

/* unset.c. */
void fpv_report_unset(FpvVerification *verification);

/* exact.c. Fills `exact` and the result's `reference`. */
bool fpv_find_exact(FpvVerification *verification, GError **error);

/* outputs.c. Fills `outputs`, once the builds and the reference have run. */
bool fpv_choose_outputs(FpvVerification *verification, GError **error);

/* only.c. Whether --only names the buffer, or was not given. */
bool fpv_buffer_is_wanted(const FpvVerification *verification, unsigned buffer);
/* Once the variables are bound: refuses a mistyped name before any long work. */
bool fpv_check_wanted_names(FpvVerification *verification, GError **error);
/* Once just the outputs have exact values: takes them from those that are not wanted. */
bool fpv_drop_unwanted_outputs(FpvVerification *verification, GError **error);

/* execute.c. */
bool fpv_execute_run(FpvVerification *verification, unsigned run_index, GError **error);
/* Where float atomics leave the order open, runs a measured build again to see how far its figures move. */
bool fpv_measure_noise(FpvVerification *verification, FpvBuildRun *run, GError **error);

/* inspect.c. */
bool fpv_check_run_needs(const FpvBuildRun *run, GError **error);
/* Emulates a build of a user's kernel under the checker, and fills the run's `faults`. */
FpvOutcome *fpv_inspect_run(const FpvVerification *verification, FpvBuildRun *run,
                            const FpvEmuOptions *options, const FpvReplayOptions *replay, GError **error);
/* The same for the first build, on other blocks or in another order. The caller frees *faults. `draws` may be
 * NULL. */
FpvOutcome *fpv_inspect_again(GArray **faults, FpvDraws *draws, const FpvVerification *verification,
                              const GArray *blocks, FpvSchedule schedule, GError **error);
/* Inspects the builds that a GPU is to run, and leaves them to the emulator if they could crash it. */
bool fpv_inspect_before_gpu(FpvVerification *verification, GError **error);
/* Leaves the builds to the emulator, with a note that says why. */
void fpv_keep_off_gpu(FpvVerification *verification, const char *reason);
/* Rewords a failure of the exact run. Where that met a limit of ours, a build that a GPU would stop is the
 * better thing to tell; where it stopped and no build does, the kernel is not to blame. */
void fpv_prefer_build_failure(FpvVerification *verification, GError **error);

/* faults.c. */
bool fpv_faults_have_kind(const GArray *faults, FpvFaultKind kind); /* NULL has none */
bool fpv_faults_have_like(const GArray *faults, const FpvFault *fault);
bool fpv_exact_run_has_fault_like(const FpvVerification *verification, const FpvBuildRun *run,
                                  const FpvFault *fault);
bool fpv_run_has_faults(const FpvVerification *verification, const FpvBuildRun *run);
FpvFinding *fpv_report_fault(FpvVerification *verification, const FpvFault *fault);
void fpv_report_faults(FpvVerification *verification);
bool fpv_verification_has_fault(const FpvVerification *verification, FpvFaultKind kind);

/* unwritten.c. The first gives what FpvBuildRun.unwritten holds. */
FpvUnwritten *fpv_find_unwritten(const FpvJob *job, const FpvChecker *checker);
void fpv_report_unwritten(FpvVerification *verification);

/* steps.c. */
typedef struct FpvStepTrack FpvStepTrack;
FpvStepTrack *fpv_step_track_new(const FpvVerification *verification);
void fpv_step_track_free(FpvStepTrack *track);
/* A step ends at each mark of a recording. These take those that the track wants, from the reference and from
 * the device of one run. The last is not among them, since it is measured anyway. */
FpvMarkListener fpv_step_track_listener(FpvStepTrack *track);
FpvReplayOptions fpv_step_track_follow(FpvStepTrack *track, unsigned run_index);
/* Gives each measured output its steps, the last one included. */
void fpv_step_track_report(const FpvStepTrack *track);

/* figures.c. */
void fpv_measure_run(const FpvVerification *verification, FpvBuildRun *run);
void fpv_record_answers(const FpvVerification *verification);
void fpv_compare_runs(const FpvVerification *verification);

/* provenance.c. */
void fpv_record_provenance(FpvVerification *verification);
/* Adds each FpvRemark to a list of strings, with its place in front. */
void fpv_add_remarks(GPtrArray *strings, const FpvVerification *verification, const GArray *remarks);
/* Adds those of a run to the result's warnings, and notes a missing fence among them. */
void fpv_add_run_warnings(const FpvVerification *verification, const GArray *warnings);

/* Elements of all buffers whose exact value is not proven. */
size_t fpv_verification_undecided(const FpvVerification *verification);
