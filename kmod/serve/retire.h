/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_RETIRE_H
#define LM_RETIRE_H

int lm_retire_init(void);
void lm_retire_uninit(void);

#endif
