// SPDX-License-Identifier: GPL-2.0
/* /dev/lockmod_test: parses the commands of lmt.h. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "lmt.h"

#define OPTION(name) { #name, offsetof(struct lmt_command, name) }

static const struct {
	const char *name;
	size_t offset;
} options[] = {
	OPTION(rounds), OPTION(hold_us), OPTION(gap_us), OPTION(lock), OPTION(then), OPTION(locks),
	OPTION(paths), OPTION(first), OPTION(busy), OPTION(mmap), OPTION(irqs_off), OPTION(heap),
	OPTION(unseen), OPTION(leak), OPTION(siglock), OPTION(zone), OPTION(elsewhere),
	OPTION(tail_us), OPTION(yield), OPTION(fd), OPTION(blocked), OPTION(armed), OPTION(pid),
	OPTION(then_read), OPTION(before), OPTION(bh), OPTION(slow), OPTION(late), OPTION(pretend),
	OPTION(holders), OPTION(waiters), OPTION(ms), OPTION(burst), OPTION(skew), OPTION(warm_up),
};

static const struct {
	const char *name;
	int (*run)(const struct lmt_command *command);
} verbs[] = {
	{ "pair", lmt_pair }, { "take", lmt_take }, { "blame", lmt_blame }, { "poke", lmt_pokes },
	{ "irqs", lmt_irqs }, { "reset", lmt_reset }, { "holders", lmt_holders },
	{ "release", lmt_release }, { "forget", lmt_forget }, { "socket", lmt_socket },
	{ "wake", lmt_wake }, { "crowd", lmt_crowd }, { "latency", lmt_latency },
	{ "rally", lmt_rally }, { "flush", lmt_flush },
#ifdef LMT_CAN_FIRE
	{ "fire", lmt_fire },
#endif
};

void lmt_report(const struct lmt_command *command, u64 count, u64 time)
{
	snprintf(command->result, LMT_RESULT, "count=%llu time=%llu\n", count, time);
}

static int parse_word(struct lmt_command *command, char *value)
{
	char *name = strsep(&value, "=");
	int i;

	if (!value) {
		i = match_string(lmt_kind_names, LMT_NR_KINDS, name);
		command->kind = i;
		return min(i, 0);
	}
	if (!strcmp(name, "address"))
		return kstrtoul(value, 16, &command->address);
	if (!strcmp(name, "site")) {
		command->site = value[0];
		return value[0] >= 'a' && value[0] <= 'c' ? 0 : -EINVAL;
	}
	for (i = 0; i < ARRAY_SIZE(options); i++)
		if (!strcmp(name, options[i].name))
			return kstrtol(value, 0, (void *)command + options[i].offset);
	return -EINVAL;
}

static int run(char *line, char *result)
{
	struct lmt_command command = {
		.site = 'a', .rounds = 1, .then = -1, .locks = 1, .paths = 1, .holders = 1,
		.result = result,
	};
	char *verb = strsep(&line, " ");
	unsigned int i;

	while (line)
		if (parse_word(&command, strsep(&line, " ")))
			return -EINVAL;
	if (command.lock < 0 || command.lock >= LMT_LOCKS || command.then >= LMT_LOCKS)
		return -EINVAL;
	for (i = 0; i < ARRAY_SIZE(verbs); i++)
		if (!strcmp(verb, verbs[i].name))
			return verbs[i].run(&command);
	return -EINVAL;
}

static ssize_t device_write(struct file *file, const char __user *from, size_t size, loff_t *pos)
{
	char line[160] = {};

	if (size >= sizeof(line))
		return -EINVAL;
	if (copy_from_user(line, from, size))
		return -EFAULT;
	return run(strim(line), file->private_data) ?: size;
}

static ssize_t device_read(struct file *file, char __user *to, size_t size, loff_t *pos)
{
	char *result = file->private_data;
	size_t len = min(size, strlen(result));

	if (copy_to_user(to, result, len))
		return -EFAULT;
	memmove(result, result + len, LMT_RESULT - len);
	return len;
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	char line[] = "take mutex hold_us=-1";

	return run(line, file->private_data) ? EPOLLERR : EPOLLIN;
}

static int device_open(struct inode *inode, struct file *file)
{
	file->private_data = kzalloc(LMT_RESULT, GFP_KERNEL);
	return file->private_data ? stream_open(inode, file) : -ENOMEM;
}

static int device_release(struct inode *inode, struct file *file)
{
	kfree(file->private_data);
	return 0;
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.read = device_read,
	.write = device_write,
	.poll = device_poll,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "lockmod_test",
	.fops = &device_operations,
	.mode = 0666,
};

static int __init lmt_init(void)
{
	int err = lmt_locks_init();

	if (err)
		return err;
	err = lmt_poke_init();
	if (err)
		goto uninit_locks;
	err = lmt_irqs_init();
	if (err)
		goto uninit_poke;
	err = lmt_socket_init();
	if (err)
		goto uninit_irqs;
	err = misc_register(&device);
	if (!err)
		return 0;

	lmt_socket_uninit();
uninit_irqs:
	lmt_irqs_uninit();
uninit_poke:
	lmt_poke_uninit();
uninit_locks:
	lmt_locks_uninit();
	return err;
}
module_init(lmt_init);

static void __exit lmt_exit(void)
{
	misc_deregister(&device);
	lmt_socket_uninit();
	lmt_irqs_uninit();
	lmt_poke_uninit();
	lmt_locks_uninit();
}
module_exit(lmt_exit);

MODULE_DESCRIPTION("Makes known lock contention for lockmod's tests");
MODULE_LICENSE("GPL");
