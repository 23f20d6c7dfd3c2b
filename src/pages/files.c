#include "files.h"

const struct page_file *web_file(const char *folder, const char *name)
{
    const size_t size = strlen(folder);
    for (const struct page_file *file = WEB_FILES; file->path; file++)
        if (strncmp(file->path, folder, size) == 0 && file->path[size] == '/' &&
            strcmp(file->path + size + 1, name) == 0)
            return file;
    return NULL;
}

const struct page_file *pages_file(enum pages_site site, const char *name)
{
    const char *folder = site == PAGES_DASHBOARD ? "dashboard" : "checkout";
    const struct page_file *own = web_file(folder, name[0] ? name : "index.html");
    return own ? own : web_file("common", name);
}
