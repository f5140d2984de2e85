/* Chooses a scene by its name, and ends a program whose checks do not hold. */
#pragma once

#include <err.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : err(1, "line %d: %s", __LINE__, #condition))

typedef struct {
    const char *name;
    void (*play)(void);
} scene;

#define SCENE(function)                                                                            \
    {                                                                                              \
#function, function                                                                        \
    }

/* The list ends with a scene that has no name. */
static inline const scene *scene_named(const char *name, const scene *scenes)
{
    for (; scenes->name; scenes++)
        if (strcmp(scenes->name, name) == 0)
            return scenes;
    errx(2, "there is no scene %s", name);
}
