/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_OOPS_H
#define LM_OOPS_H

int lm_oops_init(void);
void lm_oops_uninit(void);

#endif
