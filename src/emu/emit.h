#pragma once

#include "ir/emit.h"

#define fpv_emit_skip_if_idle(emitter) fpv_emit_skip_unless(emitter, (emitter)->original->guard)
#define fpv_emit_label_here fpv_emit_label
