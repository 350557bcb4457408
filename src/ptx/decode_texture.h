/* The decoders of ops.def's rows for textures and surfaces. */
#pragma once

#include "ir/texture.h"
#include "ptx/linker.h"

void fpv_decode_texture(FpvLinker *linker, FpvDraft *draft); /* a variant that is not 0 gathers */
void fpv_decode_surface(FpvLinker *linker, FpvDraft *draft); /* likewise, stores */
void fpv_decode_extent(FpvLinker *linker, FpvDraft *draft);
