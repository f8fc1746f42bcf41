// SPDX-License-Identifier: GPL-2.0
/* Who uses the CPUs while tasks that others wait for get none. */
#include <dirent.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "live/lookup.h"

/* In clock ticks. Fewer could be anybody's. */
#define LEAST_USE 10

/* The processes of one name. */
struct program {
	uint64_t ticks, most;
	uint32_t pid;			/* of the one that used most */
};

static bool read_ticks(const char *pid, char *comm, uint64_t *ticks)
{
	const char *stat = lookup_line("/proc/%s/stat", pid), *open = strchr(stat, '('), *close = strrchr(stat, ')');
	uint64_t user, system;

	if (!open || !close || sscanf(close, ") %*c %*d %*d %*d %*d %*d %*u %*u %*u %*u %*u %" SCNu64 " %" SCNu64,
				      &user, &system) != 2)
		return false;
	snprintf(comm, COMM_SIZE, "%.*s", (int)(close - open - 1), open + 1);
	*ticks = user + system;
	return true;
}

/* Keeps each process's time in @before or, with @programs, adds what it has used since. */
static uint64_t visit(struct map *before, struct map *programs)
{
	DIR *proc = opendir("/proc");
	struct dirent *entry;
	uint64_t total = 0;

	while (proc && (entry = readdir(proc))) {
		uint32_t pid = atol(entry->d_name);
		struct program *program;
		uint64_t ticks, *last;
		char comm[COMM_SIZE];

		if (!pid || pid == (uint32_t)getpid() || !read_ticks(entry->d_name, comm, &ticks))
			continue;
		last = map_value(before, &pid, sizeof(pid), sizeof(*last));
		if (!programs) {
			*last = ticks;
			continue;
		}
		ticks = sub_sat(ticks, *last);
		total += ticks;
		program = map_value(programs, comm, strlen(comm) + 1, sizeof(*program));
		program->ticks += ticks;
		if (ticks > program->most)
			*program = (struct program){ program->ticks, ticks, pid };
	}
	if (proc)
		closedir(proc);
	return total;
}

/* A program that is busy on other CPUs has nothing to do with it. */
static bool has_one_of(const char *comm, const struct snapshot *snapshot, const struct map *cpus)
{
	array_for_each(running, snapshot->running, snapshot->nr_running)
		if (running->subject.process && !strcmp(running->subject.process->leader.comm, comm) &&
		    map_get(cpus, &running->sched.cpu, sizeof(running->sched.cpu)))
			return true;
	return false;
}

void lookup_busiest(FILE *out, const struct snapshot *snapshot, const struct map *cpus)
{
	scoped_map before = {}, programs = {};
	uint64_t total;

	visit(&before, NULL);
	usleep(SECOND_LOOK_US);
	total = visit(&before, &programs);
	map_for_each(entry, &programs) {
		const struct program *program = entry->value;

		if (program->ticks >= max_u64(total * 2 / 3, LEAST_USE) && has_one_of(entry->key, snapshot, cpus))
			lookup_report_process(out, (struct fact){ FACT_BUSIEST, 0, 10000 * program->ticks / total },
					      program->pid);
	}
}
