#include "base/error.h"

typedef FpvStop FpvErrorPrivate;

static void fpv_error_private_init(FpvStop *stop)
{
    *stop = (FpvStop){ 0 };
}

static void fpv_error_private_copy(const FpvStop *from, FpvStop *to)
{
    *to = *from;
}

static void fpv_error_private_clear(G_GNUC_UNUSED FpvStop *stop)
{
}

G_DEFINE_EXTENDED_ERROR(FpvError, fpv_error)

FpvStop *fpv_error_stop(const GError *error)
{
    return fpv_error_get_private(error);
}

bool fpv_fail(GError **error, FpvErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(FPV_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return false;
}
