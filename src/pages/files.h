/* The files of web/, which embed.sh compiles in. */
#pragma once

#include "spv/pages/pages.h"

/* Ends with an entry that has no path. A NUL follows each file's bytes. */
extern const struct page_file WEB_FILES[];

/* web/FOLDER/NAME, or NULL. */
const struct page_file *web_file(const char *folder, const char *name);
