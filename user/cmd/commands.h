/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands, each of which returns only if it succeeded, and their output. */
#ifndef LOCKMOD_COMMANDS_H
#define LOCKMOD_COMMANDS_H

#include "cmd/options.h"
#include "report/range.h"
#include "util/output.h"

extern const struct subcommand contention_command, waiters_command, stalls_command;
extern const struct subcommand record_command, top_command, diff_command;
extern const struct subcommand spinning_command, why_command, doctor_command, overhead_command;

/* Opens options->printer.out. @supported says whether the format has what is needed. */
void print_begin(struct options *options, bool supported);

/* Call it after each result. */
void print_flush(struct printer *printer);

/* The source that the options ask for. */

/*
 * Opens the captures or the module, with the symbols and within the time that
 * @options give. @parts are the LOCKMOD_READ_* bits to ask the module for. Afterwards
 * options->until is a MOMENT_WALL, by the clock of the last batch, and the view ends
 * there. A name in -L or -G that turns out not to exist ends the program.
 */
struct source *input_open(struct options *options, uint32_t parts);

/* Likewise, but the whole of one capture, spool or perf recording. */
struct source *input_open_path(const struct options *options, const char *path);

/* The host of the first batch in @path. It also brings options->inputs_end up to date. */
const char *input_survey(struct options *options, const char *path);

/* Whether it is no pipe. */
bool input_can_be_reread(const char *path);

/* Replaces each directory of captures among the inputs with what it holds. */
void inputs_expand(struct options *options);

struct host_inputs {
	const char **inputs;
	size_t nr;
};

/* Groups the inputs by host, and returns how many there are; or 0 for one input, or with a pipe. */
size_t inputs_by_host(struct options *options, struct host_inputs **hosts);

/*
 * Resolves one of options->periods, for the option @name, before the first batch is read.
 * The caller frees @range after the last.
 */
void input_resolve(struct source *source, const struct moment_range *period, const char *name,
		   struct time_range *range);

/* Readies such a range for @batch. */
void input_align(struct source *source, const struct batch *batch, struct time_range *range);

/* Ends the program if a name in -L or -G neither exists nor was seen by filter_observe(). */
void input_check_names(struct options *options);

/* As next(), but it waits where that would return SOURCE_AGAIN, and an error ends the program. */
bool input_next(struct source *source, struct batch *batch);

/* The same without waiting. */
int input_try_next(struct source *source, struct batch *batch);

/* Blocks for as long as SOURCE_AGAIN asked, or less if a signal comes. */
void input_wait(struct retry retry);

#endif
