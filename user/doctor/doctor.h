/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKMOD_DOCTOR_H
#define LOCKMOD_DOCTOR_H

#include <stdbool.h>

#define WITHOUT_MODULE "sudo perf lock record -a -o- -- sleep 10 | sudo lockmod-read -i-"

/* Prints every finding, or if @quiet the warnings and failures. False if any is a failure. */
bool doctor_report(bool quiet);

/* Says on stderr what keeps the module from loading, and what to do, if it can tell. */
bool doctor_explain_refusal(void);

#endif
