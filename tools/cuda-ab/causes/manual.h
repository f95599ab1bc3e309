#pragma once

/* The text of docs/causes.md. The caller frees it. */
char *causes_manual(void);
