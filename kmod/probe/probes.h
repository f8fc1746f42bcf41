/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_PROBES_H
#define LM_PROBES_H

int lm_probes_init(void);
void lm_probes_uninit(void);

#endif
