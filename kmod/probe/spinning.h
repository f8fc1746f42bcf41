/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_SPINNING_H
#define LM_SPINNING_H

int lm_spinning_init(void);
void lm_spinning_uninit(void);

#endif
