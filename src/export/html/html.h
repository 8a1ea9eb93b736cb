/// One web page that holds a trace and the program that explores it (docs/view.md).
#pragma once

#include "export/export.h"

/// How every page begins.
#define HTML_SIGNATURE "<!doctype html>\n<!-- Written by weft view. -->\n"

extern const struct export_format html_export;
