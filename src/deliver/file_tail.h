/* Reading from the end of an events file how far it got. */
#pragma once

#include "spv/store/store.h"

#include <sys/types.h>

struct file_tail {
    int64_t last_id; /* the file holds the log up to here; -1 if it does not say */
    off_t whole;     /* the size without a last line that has no line end */
    bool torn;       /* there is such a line, and it is the start of an event */
    bool foreign;    /* there is such a line, and someone else wrote it */
};

/* A file that ends in events that a restore has lost is read back to the last one that the log
 * holds, if that lies past `known`. False, with errno set, if the file cannot be read. */
bool file_tail_read(int fd, struct store *store, int64_t known, struct file_tail *tail);
/* Opens, for reading and writing, the file of `folder` that has this inode. -1 if none has. */
int file_open_by_inode(const char *folder, ino_t inode);
