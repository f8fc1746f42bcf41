/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The locks that the module knows by the object around them: the name of the class, the
 * kind of lock, the kernel's structure, and the member. The reader uses only the name.
 */
#ifndef LOCKMOD_CLASSES_H
#define LOCKMOD_CLASSES_H

#define LOCKMOD_CLASSES(X)								\
	X("mmap_lock",		RWSEM,	mm_struct,	mmap_lock)			\
	X("i_rwsem",		RWSEM,	inode,		i_rwsem)			\
	X("i_lock",		SPIN,	inode,		i_lock)				\
	X("i_mmap_rwsem",	RWSEM,	inode,		i_data.i_mmap_rwsem)		\
	X("invalidate_lock",	RWSEM,	inode,		i_data.invalidate_lock)		\
	X("i_pages",		SPIN,	inode,		i_data.i_pages.xa_lock)		\
	X("s_umount",		RWSEM,	super_block,	s_umount)			\
	X("sb_writers",		PERCPU,	super_block,	s_writers.rw_sem[0])		\
	X("sb_pagefaults",	PERCPU,	super_block,	s_writers.rw_sem[1])		\
	X("sb_internal",	PERCPU,	super_block,	s_writers.rw_sem[2])		\
	X("s_vfs_rename_mutex",	MUTEX,	super_block,	s_vfs_rename_mutex)		\
	X("s_inode_list_lock",	SPIN,	super_block,	s_inode_list_lock)		\
	X("pipe_mutex",		MUTEX,	pipe_inode_info, mutex)				\
	X("d_lock",		SPIN,	dentry,		d_lockref.lock)			\
	X("file_lock",		SPIN,	files_struct,	file_lock)			\
	X("cred_guard_mutex",	MUTEX,	signal_struct,	cred_guard_mutex)		\
	X("exec_update_lock",	RWSEM,	signal_struct,	exec_update_lock)		\
	X("lru_lock",		SPIN,	lruvec,		lru_lock)			\
	X("anon_vma_rwsem",	RWSEM,	anon_vma,	rwsem)

#endif
