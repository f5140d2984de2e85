#include "analysis/parts/profile.h"

#include <stdlib.h>

void wp_profile_release(wp_profile *profile)
{
    free(profile->hotspots.items);
    free(profile->tree.items);
    wp_map_clear(&profile->by_name, free);
    *profile = (wp_profile){0};
}
