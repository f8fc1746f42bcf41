/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_NETLINK_H
#define LM_NETLINK_H

int lm_netlink_init(void);
void lm_netlink_uninit(void);

#endif
