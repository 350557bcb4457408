/* A cubin as the driver is given it. */
#pragma once

#include <glib.h>

/* The same machine code, but its printf prints nothing. */
GBytes *fpv_gpu_silent_image(GBytes *cubin);
