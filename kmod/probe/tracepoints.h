/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_TRACEPOINTS_H
#define LM_TRACEPOINTS_H

int lm_tracepoint_attach(const char *name, void *probe);
void lm_tracepoint_detach(const char *name, void *probe);

#endif
