/*
 * Getting our agent into a whole system, with no network, key or password. Two ways are offered at
 * once, since nothing outside the image tells which it has: qemu-guest-agent's exec, and a NoCloud
 * seed for cloud-init. Either starts the agent on its own port, which only one can open.
 */
#pragma once

#include "guest/machine.h"

/* Adds the guest agent's channel and the seed to a definition. */
bool entry_prepare(const Machine *machine, xmlNode *domain, GError **error);

/* Ends when our agent has said hello. */
bool entry_await(Machine *machine, struct deadline deadline, GError **error);
