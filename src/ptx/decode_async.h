/* The decoders of asynchronous copies, mbarriers and clusters, and what they share. */
#pragma once

#include "ptx/linker.h"

/* decode_bulk.c */
void fpv_decode_bulk_copy(FpvLinker *linker, FpvDraft *draft);
void fpv_decode_map_field(FpvLinker *linker, FpvDraft *draft);
void fpv_decode_map_copy(FpvLinker *linker, FpvDraft *draft);
void fpv_decode_proxy_fence(FpvLinker *linker, FpvDraft *draft);

/* decode_cluster.c */
void fpv_decode_mbarrier(FpvLinker *linker, FpvDraft *draft);
void fpv_decode_pending_count(FpvLinker *linker, FpvDraft *draft);
void fpv_decode_cluster_barrier(FpvLinker *linker, FpvDraft *draft);
void fpv_decode_cluster_fence(FpvLinker *linker, FpvDraft *draft);
void fpv_decode_mapa(FpvLinker *linker, FpvDraft *draft);
void fpv_decode_remote_store(FpvLinker *linker, FpvDraft *draft);
/* Takes the operation of a reduction, as an FpvAtomic, or returns -1. */
int fpv_suffixes_take_reduction(FpvSuffixes *suffixes);
/* The next operand, with its offset added. */
FpvOperand fpv_read_whole_address(FpvLinker *linker, FpvDraft *draft, FpvSpace space);
/* The value of a special register that follows from others, such as %clusterid.x; else no operand. */
FpvOperand fpv_read_cluster_special(FpvLinker *linker, FpvToken name);
