/* The connection's settings as `doctor` shows them. No secret is in either form. */
#pragma once

#include "base/doc.h"
#include "base/json_write.h"
#include "config/settings.h"

/* Adds the members "settings" and "controller_settings". */
void settings_put(Arena *arena, const Settings *settings, JsonWriter *json);
void settings_explain(const Settings *settings, Doc *doc);
