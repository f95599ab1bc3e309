/* json-c, for documents that hold untrusted text. */
#pragma once

#include <json-c/json.h>

#include "base/error.h"

typedef json_object Json;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Json, json_object_put)

/* Each gives NULL, or 0, for what is missing or of another type. */
Json *json_member(const Json *object, const char *key, enum json_type type);
const char *json_text(const Json *object, const char *key);
size_t json_length(const Json *array);

Json *json_new_text(const char *text);
Json *json_new_number(double number); /* to six digits; null for NaN */

/* A member with no value is left out. */
void json_add_text(Json *object, const char *key, const char *text);
void json_add_time(Json *object, const char *key, int64_t unix_time);

/* Each returns the new, empty value. */
Json *json_add_array(Json *object, const char *key);
Json *json_add_object(Json *object, const char *key);
Json *json_append_object(Json *array);

/* Never spells STATUS. The compact form has no '<' either, so it can stand in a page. */
char *json_pretty(Json *document);
char *json_compact(Json *document);
