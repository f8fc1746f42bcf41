// SPDX-License-Identifier: GPL-2.0
/* "poke": many real waits that need no second task, on many locks and call paths. */
#include <linux/jiffies.h>
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>

#include "lmt.h"

#define SEMAPHORES	65536
#define PATH_BITS	14

struct poke {
	struct semaphore *semaphore;
	long timeout;
	u64 count, time;
};

static struct semaphore *semaphores;

static noinline void lmt_poke(struct poke *poke)
{
	u64 start = ktime_get_mono_fast_ns();

	poke->count += down_timeout(poke->semaphore, poke->timeout) == -ETIME;
	poke->time += ktime_get_mono_fast_ns() - start;
}

static void lmt_path_one(struct poke *poke, unsigned long path);

/* The stack spells out the bits of @path, down from its highest one. */
static noinline void lmt_path_zero(struct poke *poke, unsigned long path)
{
	if (path == 1)
		lmt_poke(poke);
	else if (path & 1)
		lmt_path_one(poke, path >> 1);
	else
		lmt_path_zero(poke, path >> 1);
	barrier();
}

/* The array gives the kernel's unwinder a frame of another size. */
static noinline void lmt_path_one(struct poke *poke, unsigned long path)
{
	unsigned long padding[5] = { path >> 1 };

	barrier_data(padding);
	if (path == 1)
		lmt_poke(poke);
	else if (path & 1)
		lmt_path_one(poke, padding[0]);
	else
		lmt_path_zero(poke, padding[0]);
	barrier();
}

int lmt_pokes(const struct lmt_command *command)
{
	struct poke poke = { .timeout = usecs_to_jiffies(command->hold_us) };
	unsigned long n;
	long round;

	if (command->locks < 1 || command->locks > SEMAPHORES || command->paths < 1 ||
	    command->paths > BIT(PATH_BITS))
		return -EINVAL;
	for (round = 0; round != command->rounds && !signal_pending(current); round++) {
		n = command->first + round;
		poke.semaphore = &semaphores[n % command->locks];
		lmt_path_zero(&poke, command->paths + n % command->paths);
		cond_resched();
	}
	lmt_report(command, poke.count, poke.time);
	return 0;
}

int lmt_poke_init(void)
{
	unsigned int i;

	semaphores = vmalloc(SEMAPHORES * sizeof(*semaphores));
	if (!semaphores)
		return -ENOMEM;
	for (i = 0; i < SEMAPHORES; i++) {
		sema_init(&semaphores[i], 1);
		down(&semaphores[i]);
	}
	return 0;
}

void lmt_poke_uninit(void)
{
	vfree(semaphores);
}
