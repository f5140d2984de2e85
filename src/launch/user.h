/* The name of the user whose process this is. */
#pragma once

enum { WP_USER_NAME_SIZE = 128 };

/*
 * It asks no name service, which could hang. A user whose name cannot be told without one goes by
 * number.
 */
void wp_find_user_name(char user[WP_USER_NAME_SIZE]);
