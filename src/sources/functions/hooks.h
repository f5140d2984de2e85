/* What -finstrument-functions calls, under names that no other library can take over. */
#pragma once

void wp_hook_enter(void *function, void *call_site);
void wp_hook_exit(void *function, void *call_site);
