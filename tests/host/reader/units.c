// SPDX-License-Identifier: GPL-2.0
/* Durations, times, percentiles, escaping and the hash map. */
#include <kselftest_harness.h>

#include "model/stats.h"
#include "util/escape.h"
#include "util/map.h"
#include "util/units.h"

#define HOUR (3600 * NSEC_PER_SEC)

static void add_random_waits(struct stats *stats, unsigned int nr)
{
	unsigned int shift = random() % 24;

	while (nr--) {
		uint64_t time = 1 + (random() >> (7 + shift));
		struct stats one = { 1, time, time, time, time / (1 + random() % 3), !(random() % 50) };

		one.buckets[bucket_of(time)] = 1;
		stats_add(stats, &one);
	}
}

/* The samples have nothing to do with the whole, which is as wrong as their weights can be. */
TEST(split_statistics_add_up)
{
	for (int round = 0; round < 5000; round++) {
		struct stats whole = {}, sum = {}, samples[6] = {};
		struct stats_part parts[ARRAY_SIZE(samples) + 1];
		size_t nr = 1 + random() % ARRAY_SIZE(samples);

		for (int i = 0; i < 3; i++)
			add_random_waits(&whole, 1 + random() % (round % 2 ? 2 : 60));
		for (size_t i = 0; i < nr; i++) {
			add_random_waits(&samples[i], 1 + random() % 20);
			parts[i].sample = &samples[i];
		}
		stats_split(&whole, parts, nr, round % 3 ? 0 : random() % 101 / 100.0);
		for (size_t i = 0; i <= nr; i++) {
			const struct stats *part = &parts[i].stats;
			uint64_t count = 0;

			for (int bucket = 0; bucket < LOCKMOD_NR_BUCKETS; bucket++)
				count += part->buckets[bucket];
			ASSERT_EQ(part->count, count);
			ASSERT_LE(part->spin, part->time);
			ASSERT_LE(part->aborted, part->count);
			ASSERT_LE(part->time, part->count * whole.max);
			stats_add(&sum, part);
		}
		ASSERT_EQ(0, memcmp(&whole, &sum, sizeof(sum)));
	}
}

TEST(durations_parse)
{
	static const struct { const char *text; uint64_t ns; } good[] = {
		{ "5", 5 * NSEC_PER_SEC }, { "0.1", 100 * NSEC_PER_MSEC }, { ".5ms", 500000 },
		{ "7ns", 7 }, { "1.5us", 1500 }, { "1.5m", 90 * NSEC_PER_SEC }, { "2h", 2 * HOUR },
		{ "1d", 24 * HOUR }, { "1.0000000019", NSEC_PER_SEC + 1 },
		{ "10min", HOUR / 6 }, { "1h30m", HOUR * 3 / 2 }, { "1 hour 30 minutes", HOUR * 3 / 2 },
		{ "1.55 ms", 1550000 }, { "2weeks", 336 * HOUR }, { "1M", 1461 * HOUR / 2 },
	};
	static const char *const bad[] = {
		"", "s", ".", "1.", "-1", "+1", " 1", "1 2", "1e3", "1h30", "1hh", "200y200y",
		"inf", "0x10", "9999999999999h", "99999999999999999999999ns",
	};
	uint64_t ns;

	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		ASSERT_TRUE(parse_duration(good[i].text, &ns));
		EXPECT_EQ(good[i].ns, ns);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_FALSE(parse_duration(bad[i], &ns))
			TH_LOG("%s", bad[i]);
	}
}

TEST(durations_print_as_in_perf)
{
	struct arena arena = {};

	EXPECT_STREQ("      999 ns", duration_cell(&arena, 999));
	EXPECT_STREQ("     1.00 us", duration_cell(&arena, 1000));
	EXPECT_STREQ("    59.00 s ", duration_cell(&arena, 59 * NSEC_PER_SEC));
	EXPECT_STREQ("     1.50 m ", duration_cell(&arena, 90 * NSEC_PER_SEC));
	EXPECT_STREQ("90.00 s", duration_text(&arena, 90 * NSEC_PER_SEC));
	EXPECT_STREQ("12.5 min", duration_text(&arena, 750 * NSEC_PER_SEC));
	EXPECT_STREQ("48.00 h", duration_text(&arena, 48 * HOUR));
	arena_free(&arena);
}

static uint64_t resolve(const char *text, uint64_t now, uint64_t after)
{
	struct moment moment;

	return parse_moment(text, &moment) ? 1 : moment_resolve(&moment, now, after);
}

TEST(time_of_day_is_the_nearest_that_makes_sense)
{
	/* Noon in UTC on 2024-03-31, when central Europe began summer time. */
	uint64_t noon = 1711886400 * NSEC_PER_SEC;

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	tzset();
	EXPECT_EQ(noon - HOUR, resolve("13:00", noon, 0));
	EXPECT_EQ(noon - 22 * HOUR, resolve("15:00", noon, 0));
	EXPECT_EQ(noon + HOUR, resolve("15:00", noon, noon - HOUR));
	EXPECT_EQ(noon + 22 * HOUR, resolve("12:00", noon, noon - HOUR));
	EXPECT_EQ(noon, resolve("2024-03-31 14:00", 0, 0));
	EXPECT_EQ(noon + 1, resolve("2024-03-31T12:00:00.000000001Z", 0, 0));
	EXPECT_EQ(0, resolve("1000d", HOUR, 0));
	EXPECT_EQ(1, resolve("25:00", noon, 0));
	EXPECT_EQ(1, resolve("12:00x", noon, 0));
	EXPECT_EQ(1, resolve("1900-01-01", noon, 0));
}

TEST(times_as_journalctl_reads_them)
{
	static const struct { const char *text; int hours; } good[] = {
		{ "now", 0 }, { "-1h", -1 }, { "2 hours ago", -2 }, { "+1h", 1 }, { "1h left", 1 },
		{ "today", -13 }, { "yesterday", -37 }, { "tomorrow", 10 }, { "today UTC", -12 },
		{ "yesterday 14:00", -23 }, { "11:00 UTC", -1 }, { "Sun 2024-03-31 14:00:00 CEST", 0 },
		{ "Mar 31 13:00:00", -1 }, { "03-30 13:00", -24 }, { "Dec 31", -13 - 91 * 24 },
		{ "2024-03-31 17:45 +0545", 0 }, { "20240331", -13 }, { "20240331-130000", -1 },
		{ "1711882800", -1 }, { "1711882800000", -1 }, { "1711882800000000000", -1 },
		{ "3600", -1 }, { "36000000", -10000 },
	};
	static const char *const bad[] = {
		"ago", "1 ago ago", "todays", "Feb 30", "2024-03-31 14", "2024-03-31 14:00 XYZT", "-",
		"14:00 Nowhere/City", "@", "--1h", "09:00-10:00", "12-27-2025",
	};
	uint64_t noon = 1711886400 * NSEC_PER_SEC;

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		EXPECT_EQ(noon + good[i].hours * HOUR, resolve(good[i].text, noon, 0))
			TH_LOG("%s", good[i].text);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(1, resolve(bad[i], noon, 0))
			TH_LOG("%s", bad[i]);
	}
}

TEST(our_own_timestamps_read_back)
{
	static const char *const zones[] = {
		"UTC0", "CET-1CEST,M3.5.0,M10.5.0/3", "IST-5:30", "<+0545>-5:45", "<-03>3", "ChST-10",
	};
	/* The hours around the one that came twice in central Europe, on 2024-10-27. */
	uint64_t first = 1729983600 * NSEC_PER_SEC + 964 * NSEC_PER_MSEC;
	struct arena arena = {};

	for (size_t i = 0; i < ARRAY_SIZE(zones); i++) {
		setenv("TZ", zones[i], 1);
		tzset();
		for (uint64_t wall = first; wall < first + 4 * HOUR; wall += HOUR / 2) {
			EXPECT_EQ(wall, resolve(wall_text(&arena, wall), 0, 0));
			EXPECT_EQ(wall, resolve(wall_rfc3339(&arena, wall), 0, 0));
		}
	}
	arena_free(&arena);
}

TEST(zones_of_other_machines)
{
	uint64_t noon = 1711886400 * NSEC_PER_SEC;

	if (access("/usr/share/zoneinfo/zone.tab", R_OK))
		SKIP(return, "tzdata is not installed");
	setenv("TZ", "UTC0", 1);
	EXPECT_EQ(noon, resolve("2024-03-31 14:00:00.000 CEST", 0, 0));
	EXPECT_EQ(noon, resolve("2024-03-31 05:00 PDT", 0, 0));
	EXPECT_EQ(noon, resolve("2024-03-31 21:00 Asia/Tokyo", 0, 0));
	/* India, Ireland or Israel. */
	EXPECT_EQ(1, resolve("2024-03-31 17:30 IST", 0, 0));
	EXPECT_STREQ("UTC0", getenv("TZ"));
}

TEST(buckets_agree_with_their_bounds)
{
	for (unsigned int i = 0; i < LOCKMOD_NR_BUCKETS; i++) {
		EXPECT_EQ(i, bucket_of(bucket_start(i)));
		EXPECT_EQ(i, bucket_of(bucket_end(i) - 1));
	}
	EXPECT_EQ(128, bucket_end(0));
}

TEST(percentiles_of_an_even_spread)
{
	struct stats sum = {};

	for (uint64_t ns = 1000; ns <= 1000000; ns += 1000) {
		struct stats one = { .count = 1, .time = ns, .min = ns, .max = ns };

		one.buckets[bucket_of(ns)] = 1;
		stats_add(&sum, &one);
	}
	EXPECT_EQ(1000, sum.min);
	for (unsigned int percent = 10; percent < 100; percent++) {
		long long error = stats_percentile(&sum, percent) - percent * 10000;

		EXPECT_GT(2000, llabs(error));
	}
}

TEST(only_valid_and_harmless_utf8_passes)
{
	char text[64];

	EXPECT_STREQ("é€😀 a\\x2db", escape_text(text, sizeof(text), "é€😀 a\\x2db"));
	EXPECT_STREQ("\\xc0\\x80", escape_text(text, sizeof(text), "\xc0\x80"));
	EXPECT_STREQ("\\xed\\xa0\\x80", escape_text(text, sizeof(text), "\xed\xa0\x80"));
	EXPECT_STREQ("\\xf4\\x90\\x80\\x80", escape_text(text, sizeof(text), "\xf4\x90\x80\x80"));
	EXPECT_STREQ("z\\xe2\\x82", escape_text(text, sizeof(text), "z\xe2\x82"));
	EXPECT_STREQ("\\x1b", escape_text(text, 8, "\033\033\033"));
}

TEST(map_keeps_order_and_entries_while_it_grows)
{
	struct map map = {};
	uint64_t key = 0, *first = map_value(&map, &key, sizeof(key), sizeof(key));

	for (key = 1; key < 100000; key++)
		*(uint64_t *)map_value(&map, &key, sizeof(key), sizeof(key)) = key;
	key = 0;
	EXPECT_EQ(first, map_get(&map, &key, sizeof(key)));
	EXPECT_EQ(NULL, map_get(&map, &key, sizeof(key) - 1));
	map_for_each(entry, &map) {
		ASSERT_EQ(key, *(uint64_t *)entry->value);
		key++;
	}
	EXPECT_EQ(100000, key);
	map_clear(&map);
	EXPECT_EQ(NULL, map_get(&map, &key, sizeof(key)));
	map_free(&map);
}

TEST_HARNESS_MAIN
