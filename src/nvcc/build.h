/* A build: a name, and the nvcc flags that set it apart from other builds of the same source. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *name;
    char **flags; /* never NULL */
} FpvBuild;

/* "fmad-on", "fmad-off", "debug", "fast-math", or a user's own: "mine=-ftz=true --prec-div=false".
 * A name is safe as part of a file name. Flags that change the source (-D, -I, -include) are refused,
 * since one exact result must serve every build. */
FpvBuild *fpv_build_parse(const char *text, GError **error);

/* Appends the builds of one --build option, "A,B,mine=FLAGS", to an array of FpvBuild. A comma inside
 * FLAGS ("-Xptxas -O1,-v") stays there unless another build follows it. A name may be used only once. */
bool fpv_build_parse_list(GPtrArray *builds, const char *text, GError **error);

/* Whether the build has -G, so that its times say nothing about the others'. */
bool fpv_build_is_debug(const FpvBuild *build);

FpvBuild *fpv_build_copy(const FpvBuild *build);
void fpv_build_free(FpvBuild *build);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvBuild, fpv_build_free)

/* An empty array that owns its FpvBuilds. */
GPtrArray *fpv_build_array_new(void);
