/* The layout of a saved run. docs/saved-runs.md describes it, and every later release reads it. */
#pragma once

#define RUN_FORMAT 1
#define RUN_FILE "run.json"
#define RUN_LINES_FILE "%c.txt"     /* a.txt */
#define RUN_ATTACHMENT_FILE "%c.%s" /* b.console.log */
