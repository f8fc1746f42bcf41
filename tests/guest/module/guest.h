/* SPDX-License-Identifier: GPL-2.0 */
/* Drives the modules and other processes in a guest. Any failure ends the test. */
#ifndef GUEST_H
#define GUEST_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))
#define MS 1000000ULL

/* Generous, for debug kernels under emulation: no test asserts a speed. */
#define PATIENCE_MS 60000

#define PRINTF(a, b) __attribute((format(printf, a, b)))

void guest_reset(void);
bool kernel_is_rt(void);
bool kernel_has(const char *option);
bool kernel_has_symbol(const char *name);
unsigned long kernel_symbol(const char *name);

/* Returns 0 or an errno. */
int try_load(const char *module, const char *parameters);
void load(const char *parameters);
void unload(const char *module);

struct truth {
	uint64_t count, time;	/* of pair, take and poke */
	uint64_t a, b, c, none;	/* of blame */
};

/* The commands are in tests/guest/drivers/lmt.h. */
PRINTF(1, 2) struct truth lmt(const char *format, ...);
/* Runs the command in a child process called @name. */
PRINTF(2, 3) pid_t lmt_start(const char *name, const char *format, ...);
/* Likewise, and the child alone moves to @cpu, which it may never give up. */
pid_t lmt_start_on(int cpu, const char *name, const char *command);
/* Returns once the child has the lock for good, or is waiting for it. */
PRINTF(2, 3) pid_t lmt_hold(const char *name, const char *options, ...);
PRINTF(2, 3) pid_t lmt_block(const char *name, const char *options, ...);

PRINTF(1, 2) pid_t shell_start(const char *format, ...);
/* Returns its output, which is never freed. */
PRINTF(1, 2) char *shell(const char *format, ...);
char *read_file(const char *path);
void finish(pid_t child);
void stop(pid_t child);

/* Keeps this process and its later children on the first so many. */
void use_cpus(int nr);
void use_cpu(int cpu);
uint64_t now_ms(void);
void sleep_ms(unsigned int ms);
void give_up_after(uint64_t deadline, const char *what);
char task_state(pid_t pid);
void await_stack(pid_t pid, const char *function);

#define AWAIT(condition)							\
	for (uint64_t deadline_ = now_ms() + PATIENCE_MS; !(condition);		\
	     give_up_after(deadline_, #condition))				\
		sleep_ms(5)

#endif
