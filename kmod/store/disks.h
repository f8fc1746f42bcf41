/* SPDX-License-Identifier: GPL-2.0 */
/* The disks that are in use, whose own statistics go into each window. */
#ifndef LM_DISKS_H
#define LM_DISKS_H

struct gendisk;
struct lm_table;

#ifdef CONFIG_BLOCK
/* Any context, while a bio keeps @disk in being. */
void lm_disks_watch(struct gendisk *disk);
/* For the drain, which has @table to itself. */
void lm_disks_collect(struct lm_table *table);
#else
static inline void lm_disks_collect(struct lm_table *table) { }
#endif

#endif
