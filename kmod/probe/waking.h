/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_WAKING_H
#define LM_WAKING_H

int lm_waking_init(void);
void lm_waking_uninit(void);

#endif
