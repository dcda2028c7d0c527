/* The HTML file: the built page, with JSON documents in it, compressed and in base 64. So no
 * text of the user's is ever markup. */
#pragma once

#include "base/error.h"

#include <stdio.h>

/* Fails if weft was built without the page. */
bool page_is_built(struct error *error);

/* The JSON document that is written between these goes into the page. */
struct page *page_begin(FILE *stream);
/* Begins another document. The page unpacks the last at once, and the others as they are needed. */
void page_next_part(struct page *page);
void page_end(struct page *page);
