// SPDX-License-Identifier: GPL-2.0
/*
 * usage: generate [pipe] [zstd] [zstd2] [shifted] [task] <SCRIPT >RECORDING
 *
 * Writes what perf would on a machine with 16 CPUs, whose kernel starts at TEXT. With
 * "shifted", the events have 8 more bytes of header, as in RHEL 9. With "task", it was not run
 * with -a.
 * Each line of the script is one of these, with TIME in microseconds:
 *
 *	begin TIME CPU TID LOCK FLAGS [OFFSET-OF-FRAME...]
 *	end TIME CPU TID LOCK RET [COMMON-FLAGS]
 *	comm|exec TIME CPU TID NAME
 *	fork|exit TIME CPU TID PARENT
 *	lost|lost-in-all TIME CPU COUNT
 *	off-cpu COUNT		the sample that --off-cpu adds at the end, after COUNT others
 *	round
 */
#include <assert.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#define CPUS		16
#define TEXT		0xffffffff9a000000
#define LOCKS		0xffff888000000000
#define FIRST_ID	100
#define FIRST_CONFIG	7
/* The two tracepoints, and the event of --off-cpu. */
#define OFF_CPU		2
#define EVENTS		3

static const uint64_t features = 1 << 1 | 1 << 2 | 1 << 3 | 1 << 7 | 1 << 29;
static const char *const names[] = { "contention_begin", "contention_end" };
static char options[256] = " ";

/* Each level is written into the one below when it is done. */
static struct level {
	FILE *file;
	char *data;
	size_t size;
} levels[8], *top = levels;

#define has(option) strstr(options, " " option " ")
#define put(type, ...) ({					\
	type _values[] = { __VA_ARGS__ };			\
								\
	fwrite(_values, sizeof(_values), 1, top->file);		\
})

static void put_string(const char *string)
{
	fwrite(string, strlen(string) + 1, 1, top->file);
}

static void pad(void)
{
	while (ftell(top->file) % 8)
		put(char, 0);
}

static void push(void)
{
	top++;
	top->file = open_memstream(&top->data, &top->size);
}

static struct level pop(void)
{
	fclose(top->file);
	return *top--;
}

static void put_level(struct level level)
{
	fwrite(level.data, 1, level.size, top->file);
	free(level.data);
}

static void pop_record(uint32_t type, uint16_t misc)
{
	struct level body = pop();

	put(struct perf_event_header, { type, misc, body.size + 8 });
	put_level(body);
}

static void put_trailer(uint64_t time, uint32_t cpu, uint32_t tid)
{
	pad();
	put(uint32_t, tid, tid);
	put(uint64_t, time, cpu, FIRST_ID + cpu);
}

static void put_attr(int point)
{
	put(struct perf_event_attr, {
		.type = point == OFF_CPU ? PERF_TYPE_SOFTWARE : PERF_TYPE_TRACEPOINT,
		.config = point == OFF_CPU ? PERF_COUNT_SW_BPF_OUTPUT : FIRST_CONFIG - point,
		.size = sizeof(struct perf_event_attr), .sample_period = 1, .sample_id_all = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_CALLCHAIN |
			       (point == OFF_CPU ? 0 : PERF_SAMPLE_RAW),
	});
}

static void put_ids(int point)
{
	for (int cpu = 0; cpu < CPUS; cpu++)
		put(uint64_t, FIRST_ID + point * CPUS + cpu);
}

static void put_tracing_data(void)
{
	int at = has("shifted") ? 16 : 8;

	put_string("\027\010\104tracing0.6");
	put(char, 0, 8, 0, 16, 0, 0);
	put_string("header_page");
	put(uint64_t, 0);
	put_string("header_event");
	put(uint64_t, 0);
	put(uint32_t, 0, 1);
	put_string("lock");
	put(uint32_t, 2);
	for (int point = 0; point < 2; point++) {
		struct level format;

		push();
		fprintf(top->file, "name: %s\nID: %d\nformat:\n", names[point], FIRST_CONFIG - point);
		fputs("\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n", top->file);
		fputs("\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n", top->file);
		fprintf(top->file, "\tfield:void * lock_addr;\toffset:%d;\tsize:8;\tsigned:0;\n", at);
		fprintf(top->file, "\tfield:%s;\toffset:%d;\tsize:4;\tsigned:%d;\n\nprint fmt: \"\"\n",
			point ? "int ret" : "unsigned int flags", at + 8, point);
		format = pop();
		put(uint64_t, format.size);
		put_level(format);
	}
}

static void put_feature(int feature)
{
	if (feature == 1) {
		put_tracing_data();
	} else if (feature == 2) {
		push();
		put(uint32_t, -1, 0xabababab, 0xabababab, 0xabababab, 0xabababab, 0xabababab, 20);
		put_string("[kernel.kallsyms]");
		pop_record(0, PERF_RECORD_MISC_KERNEL | 1 << 15);
	} else if (feature == 3) {
		put(uint32_t, 4);
		put_string("db1");
	} else if (feature == 7) {
		put(uint32_t, CPUS, CPUS);
	} else {
		put(uint64_t, 1, 1700000000000000000, 0);
	}
}

static void put_sample(bool is_end, uint64_t *n, int nr)
{
	uint32_t tid = n[2];

	put(uint64_t, FIRST_ID + is_end * CPUS + n[1], !is_end && nr > 5 ? TEXT + n[5] : 0);
	put(uint32_t, tid, tid);
	put(uint64_t, n[0], n[1], is_end ? 1 : nr - 4, PERF_CONTEXT_KERNEL);
	for (int i = 5; !is_end && i < nr; i++)
		put(uint64_t, TEXT + n[i]);
	put(uint32_t, has("shifted") ? 36 : 28);
	put(uint16_t, FIRST_CONFIG - is_end);
	put(uint8_t, is_end ? n[5] : 0, 0);
	put(uint32_t, tid);
	if (has("shifted"))
		put(uint64_t, 0);
	put(uint64_t, n[3] < 0x1000 ? LOCKS + n[3] : TEXT + n[3]);
	put(uint32_t, n[4], 0, 0);
	pop_record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL);
}

static void put_line(char *line)
{
	const char *kind = strtok(line, " \t\n"), *last = "";
	uint64_t n[16] = {};
	int nr = 0;

	if (!kind)
		return;
	for (const char *word; nr < 16 && (word = strtok(NULL, " \t\n")); last = word)
		n[nr++] = strtoull(word, NULL, 0);
	n[0] *= 1000;
	push();
	if (!strcmp(kind, "begin") || !strcmp(kind, "end")) {
		put_sample(*kind == 'e', n, nr);
	} else if (!strcmp(kind, "comm") || !strcmp(kind, "exec")) {
		put(uint32_t, n[2], n[2]);
		put_string(last);
		put_trailer(n[0], n[1], n[2]);
		pop_record(PERF_RECORD_COMM, *kind == 'e' ? PERF_RECORD_MISC_COMM_EXEC : 0);
	} else if (!strcmp(kind, "fork") || !strcmp(kind, "exit")) {
		put(uint32_t, n[2], n[3], n[2], n[3], 0, 0);
		put_trailer(n[0], n[1], n[2]);
		pop_record(*kind == 'f' ? PERF_RECORD_FORK : PERF_RECORD_EXIT, 0);
	} else if (!strncmp(kind, "lost", 4)) {
		if (!kind[4])
			put(uint64_t, FIRST_ID + n[1]);
		put(uint64_t, n[2]);
		put_trailer(n[0], n[1], 0);
		pop_record(kind[4] ? PERF_RECORD_LOST_SAMPLES : PERF_RECORD_LOST, 0);
	} else if (!strcmp(kind, "off-cpu")) {
		put(uint64_t, FIRST_ID + OFF_CPU * CPUS, 0, 0, (~0ULL << 32) + n[0] / 1000, 0, 0);
		pop_record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	} else {
		assert(!strcmp(kind, "round"));
		pop_record(68, 0);
	}
}

/* The pieces are small, so that records are split among them. */
static void put_compressed(struct level plain)
{
	size_t size = ZSTD_compressBound(plain.size), piece = 50;
	char *packed = malloc(size);

	size = ZSTD_compress(packed, size, plain.data, plain.size, 1);
	for (size_t at = 0; at < size; at += piece) {
		piece = size - at < piece ? size - at : piece;
		push();
		if (has("zstd2"))
			put(uint64_t, piece);
		fwrite(packed + at, 1, piece, top->file);
		if (has("zstd2"))
			pad();
		pop_record(has("zstd2") ? 83 : 81, 0);
	}
	free(packed);
	free(plain.data);
}

static void put_records(void)
{
	char line[512];

	push();
	put(uint64_t, UINT32_MAX, TEXT, 0x10000, TEXT);
	put_string("[kernel.kallsyms]_text");
	put_trailer(0, 0, 0);
	pop_record(PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL);
	push();
	put(uint64_t, UINT32_MAX, TEXT + 0x20000000, 0x4000, 0);
	put_string("/lib/modules/dm-crypt.ko.xz");
	put_trailer(0, 0, 0);
	pop_record(PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL);
	push();
	put(uint64_t, 1, has("task") ? 100 : -1, 0, 0);
	pop_record(73, 0);

	push();
	while (fgets(line, sizeof(line), stdin))
		put_line(line);
	if (has("zstd") || has("zstd2"))
		put_compressed(pop());
	else
		put_level(pop());
}

static void put_pipe(void)
{
	struct level tracing;

	put(uint64_t, 16);
	for (int point = 0; point < EVENTS; point++) {
		push();
		put_attr(point);
		put_ids(point);
		pop_record(64, 0);
	}
	for (int feature = 3; feature < 64; feature++) {
		if (features >> feature & 1) {
			push();
			put(uint64_t, feature);
			put_feature(feature);
			pop_record(80, 0);
		}
	}
	push();
	put_tracing_data();
	pad();
	tracing = pop();
	push();
	put(uint32_t, tracing.size, 0);
	pop_record(66, 0);
	put_level(tracing);
	put_records();
}

static void put_file(void)
{
	uint64_t ids = 104, attrs = ids + EVENTS * CPUS * 8, each = sizeof(struct perf_event_attr) + 16;
	uint64_t at = attrs + EVENTS * each;
	struct level data, sections[64];

	push();
	put_records();
	data = pop();
	put(uint64_t, ids, each, attrs, EVENTS * each, at, data.size, 0, 0, features, 0, 0, 0);
	for (int point = 0; point < EVENTS; point++)
		put_ids(point);
	for (int point = 0; point < EVENTS; point++) {
		put_attr(point);
		put(uint64_t, ids + point * CPUS * 8, CPUS * 8);
	}
	at += data.size + 16 * __builtin_popcountll(features);
	put_level(data);
	for (int feature = 0; feature < 64; feature++) {
		push();
		if (features >> feature & 1)
			put_feature(feature);
		sections[feature] = pop();
		if (sections[feature].size)
			put(uint64_t, at, sections[feature].size);
		at += sections[feature].size;
	}
	for (int feature = 0; feature < 64; feature++)
		put_level(sections[feature]);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		snprintf(options + strlen(options), 16, "%s ", argv[i]);
	top->file = stdout;
	put(uint64_t, 0x32454c4946524550);
	if (has("pipe"))
		put_pipe();
	else
		put_file();
	return fclose(stdout);
}
