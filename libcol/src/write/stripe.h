/* What a file writer takes from a sealed stripe. */
#pragma once

#include "write/column.h"

struct col_stripe_builder {
    col_stripe_context context; /* Sealing puts the stripe's footer after its data area. */
    uint64_t rows, group_rows;
    uint64_t data_size, footer_checksum;
    col_buf encoded_stats; /* Its entry in the table of stripe statistics. */
};

void stripe_builder_reset(col_stripe_builder *builder);
col_chunker layout_chunker(const col_layout *layout);
