/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The locks that the module knows by the object around them. Whoever includes this defines
 * LOCKMOD_CLASS(name, kind of lock, the kernel's structure, member).
 */
LOCKMOD_CLASS("mmap_lock", RWSEM, mm_struct, mmap_lock)
LOCKMOD_CLASS("i_rwsem", RWSEM, inode, i_rwsem)
LOCKMOD_CLASS("i_lock", SPIN, inode, i_lock)
LOCKMOD_CLASS("i_mmap_rwsem", RWSEM, inode, i_data.i_mmap_rwsem)
LOCKMOD_CLASS("invalidate_lock", RWSEM, inode, i_data.invalidate_lock)
LOCKMOD_CLASS("i_pages", SPIN, inode, i_data.i_pages.xa_lock)
LOCKMOD_CLASS("s_umount", RWSEM, super_block, s_umount)
LOCKMOD_CLASS("sb_writers", PERCPU, super_block, s_writers.rw_sem[0])
LOCKMOD_CLASS("sb_pagefaults", PERCPU, super_block, s_writers.rw_sem[1])
LOCKMOD_CLASS("sb_internal", PERCPU, super_block, s_writers.rw_sem[2])
LOCKMOD_CLASS("s_vfs_rename_mutex", MUTEX, super_block, s_vfs_rename_mutex)
LOCKMOD_CLASS("s_inode_list_lock", SPIN, super_block, s_inode_list_lock)
LOCKMOD_CLASS("pipe_mutex", MUTEX, pipe_inode_info, mutex)
LOCKMOD_CLASS("d_lock", SPIN, dentry, d_lockref.lock)
LOCKMOD_CLASS("file_lock", SPIN, files_struct, file_lock)
LOCKMOD_CLASS("cred_guard_mutex", MUTEX, signal_struct, cred_guard_mutex)
LOCKMOD_CLASS("exec_update_lock", RWSEM, signal_struct, exec_update_lock)
LOCKMOD_CLASS("lru_lock", SPIN, lruvec, lru_lock)
LOCKMOD_CLASS("anon_vma_rwsem", RWSEM, anon_vma, rwsem)
LOCKMOD_CLASS("mmap_lock.wait_lock", SPIN, mm_struct, mmap_lock.LM_RWSEM_WAIT_LOCK)
LOCKMOD_CLASS("i_rwsem.wait_lock", SPIN, inode, i_rwsem.LM_RWSEM_WAIT_LOCK)
#if defined(CONFIG_BLOCK) || !defined(__KERNEL__)
LOCKMOD_CLASS("j_state_lock", RWLOCK, journal_s, j_state_lock)
LOCKMOD_CLASS("j_list_lock", SPIN, journal_s, j_list_lock)
LOCKMOD_CLASS("j_checkpoint_mutex", MUTEX, journal_s, j_checkpoint_mutex)
LOCKMOD_CLASS("j_wait_commit", SPIN, journal_s, j_wait_commit.lock)
LOCKMOD_CLASS("j_wait_done_commit", SPIN, journal_s, j_wait_done_commit.lock)
LOCKMOD_CLASS("j_state_lock.wait_lock", SPIN, journal_s, j_state_lock.LM_RWLOCK_WAIT_LOCK)
#endif
