/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_LOG_H
#define LM_LOG_H

int lm_log_init(void);
void lm_log_uninit(void);

#endif
