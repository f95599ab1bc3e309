#pragma once

enum exit_code {
    EXIT_PASSED = 0,
    EXIT_FAILED = 1,
    EXIT_UNJUDGED = 2,
    EXIT_INCOMPLETE = 3,
};
