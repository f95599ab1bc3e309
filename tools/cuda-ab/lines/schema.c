#include "lines/schema.h"

#include <string.h>

// clang-format off
#define EXACT(key)          {key, RULE_EXACT, 0, NULL}
#define ANSWER(key, answer) {key, RULE_EXACT, 0, answer}
#define NEAR(key, share)    {key, RULE_NEAR, share, NULL}
#define NOTE(key)           {key, RULE_NOTE, 0, NULL}
#define ASKED(key)          {key, RULE_NONE, 0, NULL}
#define NO_FIELDS           {{0}}

const struct line_kind line_kinds[] = {
    {"DEVICE",     NULL, 0, {EXACT("name"), EXACT("cc"), EXACT("sm"), NEAR("mem", 0.02)}},
    {"GPU",        NULL, LINE_OPTIONAL,
        {NOTE("uuid"), NOTE("pci"), NOTE("driver"), NOTE("cudart"), NOTE("kernel")}},
    {"PLAN",       NULL, LINE_OPTIONAL, {ASKED("probes"), ASKED("faults"), ASKED("gpus")}},
    {"CARD",       NULL, LINE_OPTIONAL, {ASKED("host")}},
    {"CHECK",      NULL, LINE_PROSE, NO_FIELDS},
    {"STATUS",     NULL, LINE_PROSE, NO_FIELDS},
    {"CUDA_ERROR", NULL, LINE_FAILURE | LINE_PROSE, NO_FIELDS},
    {"CUDA_INIT",  NULL, LINE_FAILURE, NO_FIELDS},
    {"MISSING",    NULL, LINE_FAILURE, NO_FIELDS},

    {"PCI",        "pci", 0,
        {NOTE("address"), EXACT("id"), NOTE("subsystem"), NOTE("class"), EXACT("bars"),
         ANSWER("unassigned", "0"), NOTE("interrupts"), NOTE("speed"), NOTE("width"),
         NOTE("max_speed"), NOTE("max_width"), NOTE("numa"), NOTE("driver")}},

    {"MALLOC",     "smiley", 0, {ANSWER("bytes", "131072"), ANSWER("rc", "0")}},
    {"MEMINFO",    "smiley", LINE_FAILURE, {NOTE("free"), NOTE("total")}},
    {"VADD",       "smiley", 0,
        {ANSWER("passes", "4"), ANSWER("n", "32768"), ANSWER("bad", "0"),
         ANSWER("checksum", "1594392576")}},
    {"RESULT",     "smiley", 0,
        {ANSWER("cells", "64x32"), ANSWER("inked", "916"), ANSWER("checksum", "1594392576")}},

    {"SQUARE",     "overrun", 0,
        {ANSWER("n", "611"), ANSWER("bad", "0"), ANSWER("checksum", "182956")}},
    {"OVERRUN",    "overrun", LINE_FAULT,
        {ANSWER("n", "611"), ANSWER("bad", "0"), ANSWER("checksum", "182956")}},

    {"SEARCH",     "bounds", 0,
        {ANSWER("cases", "5"), ANSWER("n", "8272"), ANSWER("bad", "0"),
         ANSWER("checksum", "57451567")}},
    {"BAD_READ",   "bounds", LINE_FAULT, {ANSWER("caught", "yes"), NOTE("error")}},

    {"ASSERT",     "assert", LINE_FAULT,
        {ANSWER("rc", "710"), ANSWER("expected", "4"), ANSWER("others", "0")}},
    {"RECOVERY",   "assert", LINE_FAULT, {ANSWER("n", "32"), ANSWER("bad", "0")}},
    {0},
};

const char *const known_picture[PICTURE_ROWS] = {
    "",
    "",
    "",
    "                             ######",
    "                      ####################",
    "                  ############################",
    "                ################################",
    "              ####################################",
    "            ########################################",
    "           ##########################################",
    "          ############################################",
    "         ###########      ############      ###########",
    "        ############      ############      ############",
    "       ##############    ##############    ##############",
    "       ##################################################",
    "       ##################################################",
    "       ##################################################",
    "       ##################################################",
    "       ##################################################",
    "        ################################################",
    "         ##############################################",
    "          #########   ####################   #########",
    "           #########   ##################   #########",
    "            ##########   ##############   ##########",
    "              ##########     ######     ##########",
    "                ############        ############",
    "                  ############################",
    "                      ####################",
    "                             ######",
    "",
    "",
    "",
};
// clang-format on

const char *const rule_names[] = {"exact", "near", "rate", "latency", "counter", "note", "none"};

const struct line_kind *line_kind_find(const char *tag, size_t length)
{
    for (const struct line_kind *kind = line_kinds; kind->tag; kind++)
        if (strncmp(kind->tag, tag, length) == 0 && kind->tag[length] == '\0')
            return kind;
    return NULL;
}

const struct field_kind *field_kind_find(const struct line_kind *kind, const char *key)
{
    static const struct field_kind unknown = EXACT("");

    for (size_t i = 0; i < SCHEMA_MAX_FIELDS && kind->fields[i].key; i++)
        if (strcmp(kind->fields[i].key, key) == 0)
            return &kind->fields[i];
    return &unknown;
}
