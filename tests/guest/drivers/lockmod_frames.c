// SPDX-License-Identifier: GPL-2.0
/*
 * Holds a mutex under frames that the ORC tables do not describe, with a small number in the
 * frame pointer, which the kernel's unwinder then falls back on. A write to /proc/lockmod_frames
 * takes the mutex in lmf_hold() and keeps it until a signal comes:
 *
 *	sleep	asleep in this module, which has no ORC data
 *	probe	calling a function that has a kprobe. If that is optimised and the kernel is
 *		preemptible, the task is switched out on top of the kprobe's trampoline.
 *
 * It cannot be unloaded: a new copy at the same address can make the kprobe optimiser warn.
 */
#include <linux/delay.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

static DEFINE_MUTEX(lmf_mutex);

/* Its first instruction has room for the jump of an optimised kprobe. */
static noinline void lmf_probed(void)
{
	asm volatile(".byte 0x0f, 0x1f, 0x44, 0x00, 0x00");
}

/* Preemption is off in here, so the task's turn nearly always ends on the way out. */
static int linger(struct kprobe *kprobe, struct pt_regs *regs)
{
	udelay(500);
	return 0;
}

static struct kprobe probe = { .addr = (void *)lmf_probed, .pre_handler = linger };

static noinline void lmf_hold(bool sleep)
{
	register unsigned long bp asm("rbp") = 0x100;

	asm volatile("" : "+r" (bp));
	if (!mutex_lock_killable(&lmf_mutex)) {
		while (!signal_pending(current)) {
			if (sleep)
				schedule_timeout_interruptible(MAX_SCHEDULE_TIMEOUT);
			else
				lmf_probed();
			cond_resched();
		}
		mutex_unlock(&lmf_mutex);
	}
	asm volatile("" : : "r" (bp));
}

static ssize_t frames_write(struct file *file, const char __user *from, size_t size, loff_t *pos)
{
	char word[8] = {};

	if (copy_from_user(word, from, min(size, sizeof(word) - 1)))
		return -EFAULT;
	if (!sysfs_streq(word, "sleep") && !sysfs_streq(word, "probe"))
		return -EINVAL;
	lmf_hold(sysfs_streq(word, "sleep"));
	return size;
}

static const struct proc_ops operations = { .proc_write = frames_write };

static int __init frames_init(void)
{
	int err = register_kprobe(&probe);

	if (err)
		return err;
	/* As the loader leaves a module that was built without objtool. */
	THIS_MODULE->arch.orc_unwind = NULL;
	if (proc_create(KBUILD_MODNAME, 0200, NULL, &operations))
		return 0;
	unregister_kprobe(&probe);
	return -ENOMEM;
}
module_init(frames_init);

MODULE_DESCRIPTION("Holds a lock under frames with no ORC data, for lockmod's tests");
MODULE_LICENSE("GPL");
