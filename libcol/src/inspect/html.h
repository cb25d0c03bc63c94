/* What the HTML renderer and its plots share. */
#pragma once

#include "inspect/page.h"

void html_escape(col_str text, col_buf *out);
void html_element(const char *tag, col_str text, col_buf *out); /* The tag may have attributes. */
