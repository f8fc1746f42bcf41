// SPDX-License-Identifier: GPL-2.0
/*
 * Runs COMMAND with the module unloaded and loaded, in turns, and compares the two runs of
 * each round. The module has no switch, and one would leave some of its cost in place.
 */
#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <glob.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "live/client.h"
#include "live/spawn.h"
#include "util/file.h"
#include "util/msg.h"
#include "util/stop.h"
#include "util/units.h"

/* With fewer, even the smallest and the largest result make no 95% interval. */
#define MIN_ROUNDS	6
#define DEFAULT_ROUNDS	15
#define MAX_ROUNDS	1000
/* For what a load or an unload leaves behind, such as udev's work. */
#define SETTLE		(100 * NSEC_PER_MSEC)
/* /proc/stat counts in hundredths of a second. */
#define MIN_CPU_TIME	NSEC_PER_SEC

enum figure { ELAPSED, CPU_TIME, SCORE, NR_FIGURES };

static const char *const figure_names[NR_FIGURES] = { "elapsed time", "all CPUs' time", "score" };

struct trial {
	char **command;
	bool scored;
	size_t nr_rounds;			/* that are complete */
	double figures[NR_FIGURES][2][MAX_ROUNDS];	/* unloaded, and loaded */
	double waits, loaded_time;
};

/* The load that this program made and may undo, as module_instance() gives it. */
static ino_t our_instance;

/* Differs for each load, and is 0 if there is none. */
static ino_t module_instance(void)
{
	struct stat info;

	return stat("/sys/module/" LOCKMOD_GENL_NAME, &info) ? 0 : info.st_ino;
}

/* The pid of another lockmod-read, or 0. One that collects outlasts an unloading. */
static int other_reader(void)
{
	glob_t paths __cleanup(globfree) = {};
	char comm[COMM_SIZE + 1];

	glob("/proc/[0-9]*/comm", GLOB_NOSORT, NULL, &paths);
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		int pid = atoi(paths.gl_pathv[i] + strlen("/proc/"));

		if (pid != getpid() && read_line(paths.gl_pathv[i], comm, sizeof(comm)) &&
		    !strcmp(comm, "lockmod-read"))
			return pid;
	}
	return 0;
}

/* Returns false, and says why, if our load has to stay. */
static bool unload(void)
{
	ino_t ours = our_instance;
	int reader;

	our_instance = 0;
	if (!ours || ours != module_instance())
		return true;
	reader = other_reader();
	if (reader)
		note("another lockmod-read (pid %d) has started, so the module stays loaded", reader);
	else if (syscall(SYS_delete_module, LOCKMOD_GENL_NAME, O_NONBLOCK))
		note("the module stays loaded: %s", errno == EAGAIN ? "it is being read" : strerror(errno));
	else
		return true;
	return false;
}

static void unload_at_exit(void)
{
	unload();
}

static void check_undisturbed(void)
{
	if (module_instance() != our_instance)
		die("something else has loaded or unloaded the module, so the runs cannot be compared");
}

static void set_loaded(bool loaded)
{
	char error[512];

	check_undisturbed();
	if (!loaded && !unload())
		exit(EXIT_FAILURE);
	if (loaded && !our_instance) {
		if (!load_module(error, sizeof(error)))
			die("%s", error);
		our_instance = module_instance();
	}
}

static uint64_t waits_seen(void)
{
	struct client client __cleanup(client_close) = {};
	struct reply reply __cleanup(reply_free) = {};
	char error[512];

	if (client_ask(&client, &(struct request){ LOCKMOD_READ_DRAIN }, &reply))
		return reply.status.counters[LOCKMOD_COUNTER_SEEN];
	client_explain(&reply, error, sizeof(error));
	die("%s", error);
}

/* Of the whole machine, so that the module's threads and COMMAND's servers count too. */
static double cpu_time(void)
{
	double user, nice, system, irq, softirq;
	char line[256];

	if (!read_line("/proc/stat", line, sizeof(line)) ||
	    sscanf(line, "cpu %lf %lf %lf %*f %*f %lf %lf", &user, &nice, &system, &irq, &softirq) != 5)
		return 0;
	return (user + nice + system + irq + softirq) * NSEC_PER_SEC / sysconf(_SC_CLK_TCK);
}

/* The last line of @output that is not blank must be one positive number. */
static double read_score(FILE *output, const char *name)
{
	char *line __scoped = NULL, *end, last[80] = "";
	double score;
	size_t size;

	rewind(output);
	while (getline(&line, &size, output) > 0) {
		const char *text = line + strspn(line, " \t\r\n");

		if (*text)
			snprintf(last, sizeof(last), "%.*s", (int)strcspn(text, "\r\n"), text);
	}
	score = strtod(last, &end);
	if (end[strspn(end, " \t")] || !(score > 0 && score <= DBL_MAX))
		die("--score: the last line that %s printed must be a positive number, and is '%s'",
		    name, last);
	return score;
}

static void run_command(char **command, FILE *output)
{
	posix_spawn_file_actions_t actions;
	int error, status = 0;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	error = posix_spawnp(&pid, *command, &actions, NULL, command, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (error)
		die("cannot run %s: %s", *command, strerror(error));
	while (!waitpid(pid, &status, WNOHANG)) {
		if (stop_requested())
			kill(pid, SIGTERM);
		stop_sleep(NSEC_PER_HOUR);
	}
	if (status && !stop_requested())
		die("%s %s %d, so its time means nothing", *command,
		    WIFEXITED(status) ? "exited with status" : "was ended by signal",
		    WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
}

/* Fills in half of the next round. Returns false if a signal has spoilt the run. */
static bool measure(struct trial *trial, bool loaded)
{
	FILE *output = trial->scored ? fdopen(memfd_create("score", MFD_CLOEXEC), "r") :
				       fopen("/dev/null", "we");
	double figures[NR_FIGURES] = {};
	uint64_t waits, start;

	if (!output)
		die("cannot make a file for the output of %s: %s", *trial->command, strerror(errno));
	set_loaded(loaded);
	usleep(SETTLE / NSEC_PER_USEC);
	waits = loaded ? waits_seen() : 0;

	figures[CPU_TIME] = -cpu_time();
	start = clock_ns(CLOCK_MONOTONIC);
	run_command(trial->command, output);
	figures[ELAPSED] = clock_ns(CLOCK_MONOTONIC) - start;
	figures[CPU_TIME] += cpu_time();

	check_undisturbed();
	if (trial->scored && !stop_requested())
		figures[SCORE] = read_score(output, *trial->command);
	fclose(output);
	if (loaded) {
		trial->waits += waits_seen() - waits;
		trial->loaded_time += figures[ELAPSED];
	}
	for (size_t i = 0; i < NR_FIGURES; i++)
		trial->figures[i][loaded][trial->nr_rounds] = figures[i];
	return !stop_requested();
}

static int compare_doubles(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorts the @values. */
static double median(double *values, size_t nr)
{
	qsort(values, nr, sizeof(*values), compare_doubles);
	return (values[(nr - 1) / 2] + values[nr / 2]) / 2;
}

/*
 * How many of @nr sorted values to drop at each end, for the rest to span the true median with
 * 95% confidence. Each falls below it by the toss of a coin, whatever the shape of the noise.
 */
static size_t outliers(size_t nr)
{
	double chance = 1, sum = 0;
	size_t below;

	for (size_t i = 0; i < nr; i++)
		chance /= 2;
	for (below = 0; (sum += chance) <= 0.025; below++)
		chance = chance * (nr - below) / (below + 1);
	return below - 1;
}

static void print_figure(FILE *out, struct trial *trial, enum figure figure)
{
	size_t nr = trial->nr_rounds, dropped = outliers(nr);
	double (*runs)[MAX_ROUNDS] = trial->figures[figure];
	double changes[MAX_ROUNDS], change, low, high;
	scoped_arena arena = {};

	for (size_t i = 0; i < nr; i++) {
		if (runs[0][i] <= (figure == CPU_TIME ? MIN_CPU_TIME : 0))
			return;
		changes[i] = 100 * (runs[1][i] / runs[0][i] - 1);
	}
	change = median(changes, nr);
	low = changes[dropped];
	high = changes[nr - 1 - dropped];

	fprintf(out, "%-14s", figure_names[figure]);
	for (size_t i = 0; i < 2; i++)
		fprintf(out, " %10s", figure == SCORE ? arena_printf(&arena, "%.7g", median(runs[i], nr)) :
						      duration_text(&arena, median(runs[i], nr)));
	fprintf(out, " %+6.1f%%  %+6.1f%% to %+.1f%%%s\n", change, low, high,
		low <= 0 && high >= 0 ? "  no measurable difference" : "");
}

static void print_trial(struct trial *trial, bool quiet)
{
	FILE *out = output_open(NULL, 0, false);

	if (!quiet)
		fprintf(out, "%-14s %10s %10s %7s    %s\n", "", "unloaded", "loaded", "change", "95% interval");
	for (size_t i = 0; i < NR_FIGURES; i++)
		print_figure(out, trial, i);
	if (!quiet)
		fprintf(out, "\nMedians of %zu rounds. While loaded, lockmod recorded %.0f waits a second.\n",
			trial->nr_rounds, trial->waits * NSEC_PER_SEC / trial->loaded_time);
	output_close(out);
}

static void check_machine(const char *program)
{
	int reader = other_reader(), error = command_check(program);

	if (error)
		die("cannot run %s: %s", program, strerror(error));
	/* No module has an empty name. */
	if (syscall(SYS_delete_module, "", O_NONBLOCK) && errno != ENOENT)
		die("cannot load and unload modules: %s%s", strerror(errno),
		    geteuid() ? "; run this with sudo" : "");
	if (module_instance())
		die("the lockmod module is loaded, and unloading it would discard its history; save that with lockmod-read record, stop any spool, and run: sudo modprobe -r lockmod");
	if (reader)
		die("another lockmod-read (pid %d) is running, and loading the module in turns could disturb it; stop it first",
		    reader);
}

static void run(struct options *options)
{
	size_t rounds = options->rounds ?: DEFAULT_ROUNDS;
	struct trial *trial __scoped = xcalloc(1, sizeof(*trial));
	bool loaded = false;

	if (!options->operands)
		misuse("overhead needs a COMMAND; see lockmod-read overhead --help");
	if (rounds < MIN_ROUNDS || rounds > MAX_ROUNDS)
		misuse("--rounds: %zu is not from %d to %d", rounds, MIN_ROUNDS, MAX_ROUNDS);
	trial->command = options->operands;
	trial->scored = options->score;
	check_machine(*trial->command);

	atexit(unload_at_exit);
	stop_catch(SIGHUP);
	stop_catch(SIGINT);
	stop_catch(SIGTERM);
	stop_watch_children();
	/* This run fills the caches, and the first round overwrites it. */
	measure(trial, false);
	/* Each round starts as the last one ended, so that a drift favours neither. */
	for (; trial->nr_rounds < rounds && !stop_requested(); trial->nr_rounds++, loaded = !loaded) {
		if (!options->printer.quiet)
			progress("round %zu of %zu", trial->nr_rounds + 1, rounds);
		if (!measure(trial, loaded) || !measure(trial, !loaded))
			break;
	}
	progress_clear();
	unload();
	if (trial->nr_rounds < MIN_ROUNDS)
		die("stopped with %zu of the %d rounds that a result needs", trial->nr_rounds, MIN_ROUNDS);
	print_trial(trial, options->printer.quiet);
}

const struct subcommand overhead_command = {
	.name = "overhead",
	.operands = "[--] COMMAND...",
	.summary = "what lockmod costs your own workload, on this machine",
	.examples =
		"  lockmod-read overhead -- ./job             time it, unloaded and loaded\n"
		"  lockmod-read overhead --score -- ./bench   compare the number that it prints\n"
		"  lockmod-read overhead -r 30 -- sleep 10    the CPU time of all that is running\n",
	.groups = OPTIONS_OVERHEAD,
	.run = run,
};
