/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_BLOCK_H
#define LM_BLOCK_H

#ifdef CONFIG_BLOCK
int lm_block_init(void);
void lm_block_uninit(void);
#else
static inline int lm_block_init(void) { return 0; }
static inline void lm_block_uninit(void) { }
#endif

#endif
