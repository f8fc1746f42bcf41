#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# --format html, in headless Chromium.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

# said LINE...: exactly these.
said() {
	assert_eq "$(<said)" "$(printf '%s\n' "$@")"
}

same_total() {
	local side=waiters

	[[ " $* " != *' -o '* ]] || side=holders
	read_ --format html "$@" >page.html
	sed -n "/<section id=\"$side\"/,/<\/script>/p" page.html | sed -n '/class=paths/,$p' |
		sed 's/<[^>]*>//g' >paths
	assert_eq "$(jq 'map(.[0]) | add' paths)" "$(text_total wait_total "$@")"
}

test_totals_are_those_of_the_text_report() {
	each_question same_total
}

test_summary_timeline_and_tables() {
	folded >data
	browse 'say(texts(".figures dd")); say(texts(".verdict b")); say(texts(".legend li"));
		say(texts(".levels span")); say(all(".bars i").map(bar => bar.style.height));
		say(texts("h2").map(text => text.split(" ", 2).join(" ")));
		say(texts("td", all("table")[0]).slice(0, 7)); say(texts("#notes li")[0].slice(0, 28));
		say(frame("holders", "all").title)' -i data
	said '7.30 ms|7|2.43 ms|7.00 ms|0' \
		'No cause was found, but the record is incomplete. 7 waits took 7.30 ms in all, and the longest 7.00 ms.' \
		'mutex 7.30 ms|spinlock 40 ns' '8 ms|4 ms|0' '91.26%|0%|0%' \
		'Timeline Waiting|Waiters Where|Holders What|Top locks|Top holders|Top waiting|Waits by|Stalls The|Long sleeps|Wait chains' \
		'100.00%|5|7.30 ms|7.00 ms|1.46 ms|ffff888100000040|(mutex) taken in pipe_read+0x57' \
		'Folded: 300.04 us in 5 waits' 'all: 8.50 ms (100.0%)'
}

test_zoom_search_and_invert() {
	browse 'const graph = all("#waiters")[0], find = name => all(name, graph)[0];
		say(frames("waiters"));
		frame("waiters", "splice_read").click(); say(frames("waiters"));
		find("[name=reset]").click(); say(frames("waiters").length);
		type(find("[type=search]"), "^SPLICE|nothing");
		say(texts(".match", graph)); say(find("output").value);
		type(find("[type=search]"), "[mutex"); say(find("output").value);
		type(find("[type=search]"), "vfs"); find("[name=only]").click(); say(frames("waiters"));
		type(find("[type=search]"), ""); find("[name=invert]").click(); say(frames("waiters"));
		say(texts("header strong"))' -i data -Y mutex
	said 'all 100|vfs_read 65|pipe_read 65|[mutex] 65|splice_read 35|pipe_read 35|[mutex] 35' \
		'all 100|splice_read 100|pipe_read 100|[mutex] 100' 7 \
		splice_read 'Matches: 550.00 us (35.5%)' 'Matches: 1.55 ms (100.0%)' \
		'all 100|vfs_read 100|pipe_read 100|[mutex] 100' \
		'all 100|[mutex] 100|pipe_read 100|vfs_read 65|splice_read 35' \
		'Filtered by type of lock.'
}

test_narrow_frames_can_be_found_and_opened() {
	browse 'const graph = all("#waiters")[0];
		type(all("[type=search]", graph)[0], "do_exit");
		say(all(".match", graph).map(match => match.title));
		frame("waiters", "4 narrow frames").click(); say(frames("waiters").slice(0, 3))' -i data
	said '4 narrow frames: 1.55 ms (0.1%) in 16 waits' 'all 100|4 narrow frames 100|vfs_read 64'
}

test_stalls_and_chains() {
	{
		begin
		window 1000 2000 'full time=800000000'
		snapshot 2000 "$(one 500 2000 holder=3 holder_stack=3; one 900 2000 "$in_mmap")" \
			"$(one 1000 1050 stack=2 thread=2 reason=handover; one 1100 1900)"
		end
	} >data
	browse 'say(texts("#stalls summary span")); say(texts("li", all("#stalls details")[0]));
		say(all(".marks a").map(mark => `${mark.hash} ${mark.style.left} ${mark.style.width}`));
		say(all("a").every(link => all(link.hash).length === 1));
		say(texts(".chain")); say(all(".queue").map(queue => queue.style.cssText))' -i data
	said 'worker (pid 100, tid 101) waited 800.00 ms in pipe_read+0x57 for mutex ffff888100000040, held by backup (pid 300), last seen in backup_flush+0x11|worker (pid 100, tid 102) waited 50.00 ms in pipe_read+0x57 for mutex ffff888100000040, free and being handed over' \
		'pipe_read+0x57|vfs_read+0x332|backup_flush+0x11 [backup]|vfs_read+0x332' \
		'#stall-0 10% 80%|#stall-1 0% 5%' true \
		"$(read_ waiters -i data -q)" '--depth: 0;|--depth: 1;'
}

test_names_stay_text() {
	odd >data
	browse 'say(document.title); say(frames("waiters")); say(frames("holders")[2]);
		say(all(".marks a")[0].title.split(" (")[0]); say(texts(".chain")[0].includes(" (pid 300)"));
		say(all("i:not([data-type])").length); say(all("script").length)' -i data -t
	said "Lock contention on $odd_text" "all 100|</script><!--{{title}} 100|$odd_text 100|[mutex] 100" \
		"backup_flush [$odd_text] 100" "$odd_text" true 0 4
	iconv -f UTF-8 -t UTF-8 page.html >/dev/null
}

test_empty() {
	empty >data
	browse 'say(texts(".figures dd")); say(texts(".verdict b")); say(all("p.empty").length)' -i data
	said '0 ns|0|0 ns|0 ns|0' 'Nothing was recorded for this time.' 10
}

test_refers_to_nothing_outside() {
	read_ --format html -i data >page.html
	assert_no_match "$(<page.html)" '://|src=|url\(|@import|href=[^#]|\{\{'
	assert_match "$(<page.html)" "default-src 'none'"
}

tap_main "$@"
