#include "spv/p2p/env.h"

#include <stdarg.h>
#include <stdio.h>

void env_log(struct env *env, enum log_level level, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    env->host.log(env->host.context, level, text);
}
