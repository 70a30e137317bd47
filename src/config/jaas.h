/* JAAS login modules, as a sasl.jaas.config value or a JAAS file has them. Failures are STATUS_BAD_INPUT,
 * and never quote the text: with one quote missing, any word of it may be part of a password. */
#pragma once

#include "base/error.h"
#include "config/security.h"

typedef struct LoginModule {
    const char *class_name; /* with its package */
    PropertyList options;
} LoginModule;

typedef LIST(LoginModule) LoginModules;

/* "Class required key="value";", once or more. */
bool jaas_parse(Arena *arena, const char *text, LoginModules *modules, Error *error);
/* What stands between the braces of the file's section of this name, for jaas_parse. NULL on failure. */
const char *jaas_section(Arena *arena, const char *file_text, const char *name, Error *error);
/* NULL if the option is missing or empty. Of two, the later counts. */
const char *jaas_option(const LoginModule *module, const char *name);
/* As Java's modules read a switch: anything but "true" is false. */
bool jaas_switch(const LoginModule *module, const char *name);
