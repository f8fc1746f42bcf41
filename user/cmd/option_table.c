// SPDX-License-Identifier: GPL-2.0
#include "cmd/option_table.h"

#define FIELD_NAMES \
	"contended, wait_total, wait_max, wait_min,\navg_wait, p50, p90, p99, share, spin, aborted"

const struct option_info option_table[] = {
	{ OPTIONS_TIME, OPT_SINCE, 0, "since", "TIME",
	  "from this long ago (1h30m), or from a clock time\n(today, 14:05, 2025-03-01 14:05:30, @1740837930)" },
	{ OPTIONS_TIME, OPT_UNTIL, 0, "until", "TIME", "up to then" },
	{ OPTIONS_TIME, 'd', 'd', "duration", "TIME",
	  "from now, for that long (ns us ms s m h d)" },
	{ OPTIONS_TIME, 'b', 'b', "use-bpf", NULL, "from now until Ctrl-C; no BPF is involved" },
	{ OPTIONS_TIME, 'I', 'I', "interval", "TIME", "a result for each interval" },
	{ OPTIONS_TIME, 'i', 'i', "input", "FILE", "a capture, or - for stdin; repeat to merge" },

	{ OPTIONS_TOP, 'I', 'I', "interval", "TIME", "the length of an interval (1s)" },
	{ OPTIONS_TOP, 'i', 'i', "input", "FILE", "replay a capture, or - for stdin; may repeat" },
	{ OPTIONS_TOP, OPT_SINCE, 0, "since", "TIME", "replay it, or the history, from then" },
	{ OPTIONS_TOP, OPT_UNTIL, 0, "until", "TIME", "and up to then" },
	{ OPTIONS_TOP, 'l', 'l', "lock-addr", NULL, "start with the locks" },
	{ OPTIONS_TOP, 't', 't', "threads", NULL, "start with the threads" },
	{ OPTIONS_TOP, OPT_LOCK_CGROUP, 0, "lock-cgroup", NULL, "start with the cgroups" },
	{ OPTIONS_TOP, 'o', 'o', "lock-owner", NULL, "start with the holders" },
	{ OPTIONS_TOP, 'k', 'k', "key", "FIELD", "start sorted by this field (wait_total)" },
	{ OPTIONS_TOP, OPT_MAX_STACK, 0, "max-stack", "N", "frames to keep, from the caller on" },
	{ OPTIONS_TOP, OPT_MEMORY, 0, "memory", "MIB", "for past intervals and their names (64)" },

	{ OPTIONS_DIFF, 't', 't', "threads", NULL, "a row for each thread's name" },
	{ OPTIONS_DIFF, 'l', 'l', "lock-addr", NULL, "a row for each lock's name, or its taker" },
	{ OPTIONS_DIFF, OPT_LOCK_CGROUP, 0, "lock-cgroup", NULL, "a row for each cgroup" },
	{ OPTIONS_DIFF, 'o', 'o', "lock-owner", NULL, "the holders: by function, with -t by name" },
	{ OPTIONS_DIFF, OPT_BY, 0, "by", "LIST",
	  "caller, stack, lock, type, thread, process,\ncomm, cgroup, cpu, blocker, host" },
	{ OPTIONS_DIFF, 'F', 'F', "field", "LIST", FIELD_NAMES },
	{ OPTIONS_DIFF, 'k', 'k', "key", "FIELD", "compare, and sort by, this (wait_total)" },

	{ OPTIONS_TARGET, 'a', 'a', "all-cpus", NULL, "the whole machine" },
	{ OPTIONS_TARGET, 'C', 'C', "cpu", "LIST", "waits that began on these CPUs (0,2-3)" },
	{ OPTIONS_TARGET, 'p', 'p', "pid", "LIST", "these processes" },
	{ OPTIONS_TARGET, OPT_TID, 0, "tid", "LIST", "these threads" },
	{ OPTIONS_TARGET, 'G', 'G', "cgroup-filter", "LIST",
	  "these cgroups and their descendants" },

	{ OPTIONS_FILTER, 'Y', 'Y', "type-filter", "LIST",
	  "spinlock, rwlock, mutex, rwsem, semaphore,\npercpu-rwsem, rt-mutex, rwlock-rt; add :R or :W" },
	{ OPTIONS_FILTER, 'L', 'L', "lock-filter", "LIST",
	  "symbols, addresses, ids, mmap_lock, siglock,\nrq_lock, zone_lock" },
	{ OPTIONS_FILTER, 'S', 'S', "callstack-filter", "LIST",
	  "stacks with any of these in a function's name" },

	{ OPTIONS_TABLE, 't', 't', "threads", NULL, "a row for each thread" },
	{ OPTIONS_TABLE, 'l', 'l', "lock-addr", NULL, "a row for each lock" },
	{ OPTIONS_TABLE, OPT_LOCK_CGROUP, 0, "lock-cgroup", NULL, "a row for each cgroup" },
	{ OPTIONS_TABLE, 'o', 'o', "lock-owner", NULL,
	  "blame the holders: by function, with -t by task" },
	{ OPTIONS_TABLE, OPT_BY, 0, "by", "LIST",
	  "caller, stack, lock, type, thread, nspid,\nprocess, comm, cgroup, cpu, blocker, host" },
	{ OPTIONS_TABLE, 'F', 'F', "field", "LIST", FIELD_NAMES },
	{ OPTIONS_TABLE, 'k', 'k', "key", "FIELD", "sort by this field (wait_total)" },
	{ OPTIONS_TABLE, OPT_HISTOGRAM, 0, "histogram", NULL, "the distribution under each row" },
	{ OPTIONS_TABLE, 'M', 'M', "map-nr-entries", "N", "accepted from perf, and not needed" },
	{ OPTIONS_TABLE, OPT_STACK_SKIP, 0, "stack-skip", "N", "likewise" },
	{ OPTIONS_TABLE, 'f', 'f', "force", NULL, "likewise" },
	{ OPTIONS_TABLE, 'J', 'J', "inject-delay", "DELAY", NULL },

	{ OPTIONS_WAITS, OPT_THRESHOLD, 0, "threshold", "TIME", "only waits at least this long" },
	{ OPTIONS_FOLLOW, OPT_FOLLOW, 'f', "follow", NULL,
	  "print each wait as it passes the threshold\n(100ms), also one that never ends" },

	{ OPTIONS_RECORD, OPT_OUTPUT, 'o', "output", "FILE", "where to save, or - (lockmod.data)" },
	{ OPTIONS_RECORD, 'z', 'z', "gzip", NULL, "compress; implied by a name that ends in .gz" },
	{ OPTIONS_RECORD, OPT_REDACT, 0, "redact", NULL, "no addresses, host name or task names" },

	{ OPTIONS_PRINT, 'E', 'E', "entries", "N", "print only the first N" },
	{ OPTIONS_PRINT, 'v', 'v', "verbose", NULL, "stacks in a table; elsewhere, more detail" },
	{ OPTIONS_PRINT, OPT_MAX_STACK, 0, "max-stack", "N", "frames to keep, from the caller on" },
	{ OPTIONS_PRINT, 'x', 'x', "field-separator", "SEP", "CSV" },
	{ OPTIONS_PRINT, OPT_FORMAT, 0, "format", "NAME", "the form of the result, one of:\n" },
	{ OPTIONS_PRINT, OPT_OUTPUT, 0, "output", "FILE", "write there instead of to stdout" },

	{ OPTIONS_SYMBOLS, OPT_SOURCE, 0, "source", NULL, "add file:line and inlined functions" },
	{ OPTIONS_SYMBOLS, OPT_VMLINUX, 0, "vmlinux", "FILE", "the kernel's ELF file" },
	{ OPTIONS_SYMBOLS, OPT_KALLSYMS, 0, "kallsyms", "FILE",
	  "a saved kallsyms, or a System.map" },
	{ OPTIONS_SYMBOLS, OPT_DEBUG_DIR, 0, "debug-dir", "DIR", "look for debug files here too" },

	{ OPTIONS_GENERAL, 'q', 'q', "quiet", NULL,
	  "only the result: no header, footer or progress" },
	{ OPTIONS_GENERAL, 'h', 'h', "help", NULL, "this text" },
	{ OPTIONS_GENERAL, 'V', 'V', "version", NULL, "the version" },
	{}
};
