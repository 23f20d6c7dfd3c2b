#include "spv/daemon/settings.h"

#include "spv/import/secret.h"

#include <stdlib.h>

void settings_clear(struct settings *settings)
{
    for (size_t i = 0; i < settings->count; i++) {
        free(settings->at[i].value);
        free(settings->at[i].label);
    }
    free(settings->at);
    free(settings->file);
    *settings = (struct settings){0};
}

bool settings_blame(const struct settings *settings, const struct setting *setting,
                    struct error *error)
{
    const char *name = option_spec(setting->id)->name;
    if (setting->line)
        error_prefix(error, "%s: line %u: %s", settings->file, setting->line, name);
    else if (!setting->value || (setting->id != OPTION_WATCH && setting->id != OPTION_WATCH_FILE))
        error_prefix(error, "--%s", name); /* an item or a file is named by its own error */
    return false;
}

static bool repeats_too_often(const struct settings *settings, const struct setting *fresh)
{
    unsigned traits = option_spec(fresh->id)->traits;
    if ((traits & TRAIT_REPEATS) || !(fresh->line || (traits & TRAIT_SINGLE)))
        return false;
    for (size_t i = 0; i < settings->count; i++) {
        const struct setting *other = &settings->at[i];
        if (other->id == fresh->id && other->section == fresh->section &&
            !other->line == !fresh->line)
            return true;
    }
    return false;
}

static bool check_value(const struct settings *settings, const struct setting *where,
                        const char *value, struct error *error)
{
    const char *argument = option_spec(where->id)->argument;
    if (!value || !*value)
        return FAIL(error, "a value is missing: expected %s", argument ? argument : "yes or no");
    if (repeats_too_often(settings, where))
        return FAIL(error, "it is given twice, and takes only one value");
    return secret_free(value, error);
}

/* No shell has expanded a ~ that is in the file or after an equals sign. */
static char *full_path(const struct settings *settings, const struct setting *where,
                       const char *path)
{
    const char *home = getenv("HOME");
    if (home && path[0] == '~' && (path[1] == '/' || !path[1]))
        return xformat("%s%s", home, path + 1);
    const char *slash = where->line ? strrchr(settings->file, '/') : NULL;
    if (slash && path[0] != '/')
        return xformat("%.*s/%s", (int)(slash - settings->file), settings->file, path);
    return xstrdup(path);
}

bool settings_add(struct settings *settings, struct setting where, const char *value,
                  struct error *error)
{
    const struct option_spec *spec = option_spec(where.id);
    if (!value && !spec->argument)
        value = "yes";
    if (!check_value(settings, &where, value, error))
        return settings_blame(settings, &where, error);
    where.value = spec->traits & TRAIT_PATH ? full_path(settings, &where, value) : xstrdup(value);
    ARRAY_PUSH(settings, where);
    return true;
}

/* Seed words that were not quoted arrive as one argument each. */
static bool words_secret_free(size_t count, char *const *words, struct error *error)
{
    struct buf joined = {0};
    for (size_t i = 0; i < count; i++) {
        buf_put(&joined, words[i], strlen(words[i]));
        buf_put_u8(&joined, ' ');
    }
    buf_put_u8(&joined, 0);
    bool clean = secret_free((const char *)joined.data, error);
    buf_clear(&joined);
    return clean;
}

/* Reads the option at `*index`, and moves that on if its value is the next word. */
static bool read_option(struct settings *settings, size_t count, char *const *words, size_t *index,
                        struct error *error)
{
    const char *word = words[*index];
    if (strcmp(word, "-h") == 0)
        word = "--help";
    else if (strcmp(word, "-V") == 0)
        word = "--version";
    else if (word[1] != '-')
        return FAIL(error, "unknown option '%s': options start with two dashes; see spvd --help",
                    echo_of(word).text);
    const char *value = strchr(word, '=');
    char *name = value ? xformat("%.*s", (int)(value++ - word - 2), word + 2) : xstrdup(word + 2);
    enum option_id id;
    bool known = option_named(name, &id, error);
    free(name);
    if (!known)
        return false;
    if (!value && option_spec(id)->argument && *index + 1 < count &&
        strncmp(words[*index + 1], "--", 2) != 0)
        value = words[++*index];
    return settings_add(settings, (struct setting){.id = id}, value, error);
}

bool settings_read_arguments(struct settings *settings, size_t count, char *const *words,
                             struct error *error)
{
    bool valid = words_secret_free(count, words, error);
    bool options_ended = false;
    for (size_t i = 0; valid && i < count; i++) {
        if (options_ended || words[i][0] != '-')
            valid = settings_add(settings, (struct setting){.id = OPTION_WATCH}, words[i], error);
        else if (strcmp(words[i], "--") == 0)
            options_ended = true;
        else
            valid = read_option(settings, count, words, &i, error);
    }
    return valid;
}
