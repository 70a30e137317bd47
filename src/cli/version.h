#pragma once

#include "cli/command.h"

/* Prints kmedic's version, and those of the libraries that it runs with. */
void version_print(Invocation *call);
