#pragma once

#include "launch/process/ini_text.h"

/* Errors name the file and the line. */
bool ini_read_file(const char *path, ini_taker *take, void *context, struct error *error);
